# shellcheck shell=bash
# Comparing an imported store with what perf itself reports.

# perf with no settings of the user's, and its cache of build IDs in the test's folder.
perf() { HOME=$PWD PERF_CONFIG_NOSYSTEM=1 command perf "$@"; }

# perf_counts FILE KEY PERF_OPTION...: "SAMPLES NAME" for each row that has a name.
perf_counts() {
	perf report -i - --stdio -q --no-children -g none --no-inline -t '|' -w 12,80 -F "sample,$2" "${@:3}" <"$1" |
		tidy_counts
}

# The same for the file form, which perf cannot take from its standard input.
perf_file_counts() {
	perf report -i "$1" --stdio -q --no-children -g none --no-inline -t '|' -w 12,80 -F "sample,$2" "${@:3}" |
		tidy_counts
}

tidy_counts() {
	awk -F'|' 'NF > 1 { sub(/^ *(\[.\] )?/, "", $2); sub(/ +$/, "", $2); sub(/kernel.kallsyms/, "kernel", $2)
			if ($2 !~ /^(0x|0000)/) sum[$2] += $1 }
		END { for (name in sum) print sum[name], name }' | sort
}

# carom_counts REPORT_ARGUMENT...: likewise.
carom_counts() {
	field '.rows[] | select(.self > 0) | "\(.self)|\(.name)"' --all "$@" | tidy_counts
}

# only NAME_REGEX: of such lines.
only() { grep -E "^[0-9]+ ($1)\$"; }

# fixed_work NAME CC FLAGS...: the path of tests/cli/programs/fixed_work.c, built so.
fixed_work() {
	local source=$TOP/tests/cli/programs/fixed_work
	echo "$(built "fixed-work-$1" "$source.c $source.h" build_fixed_work "${@:2}")/fixed_work"
}

# Built as Yocto does it: away from the source, and with paths that lead into /usr/src/debug.
build_fixed_work() {
	mkdir source build
	cp "$TOP"/tests/cli/programs/fixed_work.[ch] source
	(cd build && "$1" -O2 -g "${@:2}" -ffile-prefix-map="${PWD%/*}=/usr/src/debug/work/1.0" \
		../source/fixed_work.c -o ../fixed_work)
}

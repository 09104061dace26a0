#!/bin/bash
# versus-perf.sh [host|board [WORKLOAD...]]: Carom and perf on the same work, with call stacks.
# docs/performance.md gives the method.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/bench/pgo/programs.sh
. "$(dirname "$0")/pgo/programs.sh"
# shellcheck source=tests/board/field.bash
. "$TOP/tests/board/field.bash"

need_packages linux-perf time jq
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

# Each round of a workload is the same; the script that both machines run repeats it for a time.
round_of() {
	case $1 in
	lua) echo './lua mix.lua 10 1' ;;
	sqlite) echo './sqlite --memdb --size 10' ;;
	build) echo './make -B -s' ;;
	esac
}

# prepare FOLDER CC MAKE COMPILE_COMMAND
prepare() {
	mkdir -p "$1"
	cp "$(lua "bench-$2" "$2" -O2 -g)" "$WORKLOADS/mix.lua" "$3" "$BENCH/../side-by-side" "$1"
	cp "$(build sqlite "$2" -O2 -g)" "$1/sqlite"
	cp "$(debian_source lua5.4)"/src/{*.h,l{ctype,func,init,mem,opcodes,zio}.c} "$1"
	echo '#define DEB_HOST_MULTIARCH "any"' >"$1/lua5.4-deb-multiarch.h"
	# shellcheck disable=SC2016 # for make
	printf 'all: $(patsubst %%.c,%%.o,$(wildcard *.c))\n%%.o: %%.c\n\t%s -c $< -o $@\n' "$4" >"$1/Makefile"
}

# print_rows TITLE FOLDER
print_rows() {
	local name
	printf '\n%-24s' "$1"
	printf ' %10s' samples B/sample 'peak MiB' 'start ms' us/sample 'report s' 'report MiB'
	for name in perf perf-z carom; do
		echo "$name" "$(cat "$2/$name".{samples,bytes,idle,record,report} | xargs)"
	done | awk '{
			name[NR] = $1
			cell[NR, 1] = $3 / $2; cell[NR, 2] = $9 / 1024; cell[NR, 3] = ($4 + $5) * 1e3
			cell[NR, 4] = ($7 + $8 - $4 - $5) * 1e6 / $2; cell[NR, 5] = $10 + $11; cell[NR, 6] = $12 / 1024
			printf "\n  %-22s %10d", $1, $2
			for (i = 1; i <= 6; i++) printf " %10.2f", cell[NR, i]
		} END {
			for (row = 1; row <= 2; row++) {
				printf "\n  %-33s", name[row] " / carom"
				for (i = 1; i <= 6; i++) printf " %10.1f", cell[row, i] / cell[3, i]
			}
			print ""
		}'
}

host() {
	prepare host gcc "$(command -v make)" 'gcc -O2'
	for name; do
		mkdir "host/$name.out"
		(cd host && PATH=$TOP/build:$PATH HOME=$PWD ./side-by-side "$name.out" cpu-clock \
			"$([ "$name" = lua ] && echo 60 || echo 20)" "$(round_of "$name")")
		print_rows "$(uname -m): $name" "host/$name.out"
	done
}

# The work is not the recorder's child, so that the recorder's own CPU time can be counted.
record_field() {
	"$TOP/dev" cross
	on_field --put "$(board_perf)" --put "$(armhf_root time time)" --timeout 7200 >/dev/null <<-END
		names='$*'
		$(cat "$BENCH/../field-side-by-side")
	END
}

board() {
	local name tool
	record_field "$@"
	printf '\n%-10s %23s %19s %19s\n' 'The board' 'us a sample' 'bytes a sample' 'peak MiB'
	printf '%-10s %7s %7s %7s %9s %9s %9s %9s\n' '' carom 'perf -z' share carom 'perf -z' carom 'perf -z'
	for name; do
		for tool in carom perf; do
			jq -s '(.[0].cpu_seconds - .[1].cpu_seconds) * 1e6' "out/$name.$tool.json" "out/idle.$tool.json"
			cat "out/$name.$tool".{samples,bytes,peak}
		done | xargs | awk -v name="$name" '{
			printf "%-10s %7.0f %7.0f %6.0f%% %9.1f %9.0f %9.1f %9.1f\n", name, $1 / $2, $5 / $6,
				100 * ($1 / $2) / ($5 / $6), $3 / $2, $7 / $6, $4 / 1024, $8 / 1024 }'
	done
}

[[ ${1:-host} =~ ^(host|board)$ ]] || die "give host or board, not '$1'"
for machine in ${1:-board host}; do
	known='lua sqlite build'
	[ "$machine" = host ] || known=$("$FIELD/field" list)
	for name in "${@:2}"; do
		[[ " $known " == *" $name "* ]] || die "no workload '$name'; there are: $known"
	done
	# shellcheck disable=SC2086 # one word each
	if [ $# -gt 1 ]; then "$machine" "${@:2}"; else "$machine" $known; fi
done

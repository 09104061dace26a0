#!/bin/bash
# Time and memory at ten times the samples, processes and distinct stacks: reporting, then recording.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/helpers.bash
. "$(dirname "$0")/../helpers.bash"

need_packages time valgrind
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

# make_store NAME INTERVALS PROCESSES STACKS: each interval has 10,000 rows, 12 frames deep.
make_store() {
	awk -v name="$1" -v intervals="$2" -v processes="$3" -v stacks="$4" 'BEGIN {
		print ">", name
		for (row = 0; row < intervals * 10000; row++) {
			if (row % 10000 == 0) print "@ seconds=10"
			stack = row % stacks
			line = "process" (row % processes)
			for (depth = 11; depth >= 0; depth--) line = line ";f" (depth * 7 + int(stack / 4 ^ depth) % 4)
			print line, 1
		}
	}' | "$TOP/build/tests/cli/programs/make_store"
}

# cost COMMAND...: CPU seconds and peak MiB.
cost() {
	command time -f '%U %S %M' -o used "$@" >/dev/null 2>messages || die "$(cat messages)"
	awk '{ print $1 + $2, $3 / 1024 }' used
}

# compare TITLE 'SECONDS MIB' 'SECONDS MIB'
compare() {
	echo "$2 $3" | awk -v title="$1" \
		'{ printf "%-44s %6.2f %6.2f %6.1fx %7.1f %7.1f %6.1fx\n", title, $1, $3, $3 / $1, $2, $4, $4 / $2 }'
}

report() { cost "$CAROM" report --all "$1"; }

printf '%-44s %13s %7s %15s\n' '' 'CPU seconds' '' 'peak MiB'
make_store base 100 100 10000
make_store samples 1000 100 10000
compare 'report: 1 to 10 million samples' "$(report base)" "$(report samples)"
make_store few 100 1000 10000
make_store many 100 10000 10000
compare 'report: 1,000 to 10,000 processes' "$(report few)" "$(report many)"
make_store some 10 100 100000
make_store all 100 100 1000000
compare 'report: 100,000 to 1 million stacks' "$(report some)" "$(report all)"
# The larger one does not fit the processor's caches, so its time says little about the method.
for store in some all; do
	valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file=counted "$CAROM" report --all $store &>/dev/null
	sed -n 's/^summary: //p' counted
done | xargs | awk '{ printf "%-44s %6.2f %6.2f %6.1fx\n", "  the same, in 10^9 instructions", $1 / 1e9, $2 / 1e9, $2 / $1 }'

# record RATE COMMAND...: which starts once the recorder has attached.
record() {
	(sleep 0.5 && exec "${@:2}" >/dev/null) &
	cost "$CAROM" record -o recording -e cpu-clock -F "$1" -p $!
}

# shellcheck disable=SC2016 # for the inner shell
crowd='for n in $(seq $0); do sleep 3 & done; wait'
lua=("$(lua bench-gcc gcc -O2 -g)" "$WORKLOADS/mix.lua" 100 1)
compare 'record: Lua at 1 to 10 kHz' "$(record 1000 "${lua[@]}")" "$(record 10000 "${lua[@]}")"
compare 'record: 300 to 3,000 processes' "$(record 1000 sh -c "$crowd" 300)" "$(record 1000 sh -c "$crowd" 3000)"

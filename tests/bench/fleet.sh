#!/bin/bash
# The time and memory of merging many boards' stores. docs/fleets.md gives the method.
set -euo pipefail
# shellcheck source=tests/helpers.bash
. "$(dirname "$0")/../helpers.bash"
# shellcheck source=tests/cli/stores.bash
. "$TOP/tests/cli/stores.bash"

need_packages time
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

# measure NAME ARGUMENT...
measure() {
	/usr/bin/time -o used -f '%U %S %M' "$CAROM" "${@:2}" >/dev/null 2>&1
	awk -v name="$1" '{ printf "%-36s %6.2f s of CPU %7.1f MiB\n", name, $1 + $2, $3 / 1024 }' used
}

# Every board has the same 1,000 stacks, in five intervals.
many_stacks 1000 5 >stacks
awk '{ lines = lines $0 "\n" } END { for (i = 0; i < 1000; i++) printf "> s%03d\n@ board=b%d boot=%d%s", i, i, i, substr(lines, 2) }' \
	stacks | make_stores
measure 'merge 100 stores' merge s0?? -o small
measure 'merge 1,000 stores' merge s??? -o large
measure 'report on the 100' report small
measure 'report on the 1,000' report large
measure 'report on one board of the 1,000' report large --board b500
echo "The 1,000 take $(($(store_bytes large) >> 20)) MiB."

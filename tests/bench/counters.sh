#!/bin/bash
# The time and memory of one harvest of Lua. docs/counters.md gives the method.
set -euo pipefail
# shellcheck source=tests/helpers.bash
. "$(dirname "$0")/../helpers.bash"
# shellcheck source=tests/counters.bash
. "$TOP/tests/counters.bash"

RUNS=21
need_compilers
need_packages time
work=$(mktemp -d -p /dev/shm)
pid=
trap '[ -z "$pid" ] || kill -9 "$pid"; rm -r "$work"' EXIT
cd "$work"

median() { sort -g | sed -n "$((RUNS / 2 + 1))p"; }

# measure LABEL COMMAND...
measure() {
	local TIMEFORMAT='%3R %3U %3S'
	for _ in $(seq $RUNS); do { time "${@:2}" >/dev/null 2>&1; } 2>&1; done >timings
	/usr/bin/time -o peak -f %M "${@:2}" >/dev/null 2>&1
	printf '%-26s %8s %8s %9.1f\n' "$1" "$(awk '{ print $1 * 1000 }' timings | median)" \
		"$(awk '{ print ($2 + $3) * 1000 }' timings | median)" "$(awk '{ print $1 / 1024 }' peak)"
}

printf '%-26s %8s %8s %9s\n' Build 'Wall ms' 'CPU ms' 'Peak MiB'
for kind in clang coverage gcc; do
	program=$(counted_lua $kind)
	rm -rf result silence out
	with_endless_input env LLVM_PROFILE_FILE=unused "$program" -e "$LUA_ROUND" >result &
	pid=$!
	eventually is_idle "$pid" result
	measure "$kind" "$CAROM" counters --pid "$pid" -o out
	kill -9 "$pid"
	wait "$pid" 2>/dev/null || true
	pid=
done
measure 'starting carom, for scale' "$CAROM" --version

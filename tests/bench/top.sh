#!/bin/bash
# top.sh [SECONDS]: the peak memory of carom top and of perf top, each watching the same process in
# an 80x24 terminal; then top's memory while new programs come and go. docs/top.md has the figures.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tools/common.sh
. "$(dirname "$0")/../../tools/common.sh"
# shellcheck source=tests/screen.bash
. "$TOP/tests/screen.bash"

unset DEBUGINFOD_URLS
need_packages tmux linux-perf
seconds=${1:-20}
work=$(mktemp -d)
started=()
trap 'screen_close; kill "${started[@]}" 2>/dev/null || true; wait; rm -r "$work"' EXIT
cd "$work"
"$TOP/tests/workloads/lua.sh" lua gcc -O2 -g >/dev/null
echo "arg = {}; while true do dofile('$TOP/tests/workloads/mix.lua') end" >forever.lua

kib() { awk -v key="$2:" '$1 == key { print $2 }' "/proc/$1/status"; }

mib() { awk "BEGIN { printf \"%.1f\", $1 / 1024 }"; }

# The kernel's sample buffers, which it may leave out of the resident size.
ring_kib() {
	local range total=0
	while read -r range _; do
		total=$((total + (0x${range#*-} - 0x${range%-*}) / 1024))
	done < <(grep -F '[perf_event]' "/proc/$1/maps")
	echo $total
}

# show COMMAND: leaves its ID in $viewer.
show() {
	screen_open 80 24
	type_line "HOME=$work TERM=xterm exec $1"
	viewer=$(screen_do display -p '#{pane_pid}')
}

# measure NAME COMMAND: leaves the peak in $peak. It counts only if the hot function was on the screen.
measure() {
	show "$2"
	sleep "$seconds"
	screen_has luaV_execute || die "$1 showed no profile:"$'\n'"$SCREEN"
	peak=$(kib "$viewer" VmHWM)
	printf '%-36s %8s %9s %8s\n' "$1" "$(mib "$peak")" "$(mib "$(ring_kib "$viewer")")" \
		"$(awk -v tick="$(getconf CLK_TCK)" '{ printf "%.2f", ($14 + $15) / tick }' "/proc/$viewer/stat")"
	screen_close
}

./lua forever.lua >/dev/null &
lua=$!
started+=("$lua")
printf '%-36s %8s %9s %8s\n' "Lua at 1000 Hz for $seconds s" 'peak MiB' 'rings MiB' 'CPU s'
measure 'perf top, no stacks' "perf top -e cpu-clock -F 1000 -p $lua"
flat=$peak
measure 'perf top --call-graph dwarf' "perf top -e cpu-clock -F 1000 -p $lua --call-graph dwarf"
unwinding=$peak
measure 'carom top, sampling, with stacks' "carom top -e cpu-clock -F 1000 -p $lua"
sampling=$peak
printf '[sampling]\nrate = 1000\nevents = cpu-clock\ncpu_budget = none\n' >caromd.conf
"$TOP/build/caromd" --config caromd.conf --store store --socket "$work/socket" --pid $lua 2>log &
daemon=$!
started+=("$daemon")
until grep -qs ': ready;' log; do
	kill -0 $daemon || die "$(cat log)"
	sleep 0.1
done
measure 'carom top, attached, with stacks' "carom top --socket $work/socket --process $lua"
printf '%-36s %8s %9s\n' '  caromd, meanwhile' "$(mib "$(kib $daemon VmHWM)")" "$(mib "$(ring_kib $daemon)")"
kill $daemon $lua
wait
started=()

share() { awk "BEGIN { printf \"$1: %.1f%% of perf top without stacks, %.1f%% with them\\n\", 100 * $2 / $flat, 100 * $2 / $unwinding }"; }
echo
share Sampling "$sampling"
share Attached "$peak"

# Each program has a path and a build ID of its own.
cat >churn <<END
for ((n = 0; ; n++)); do
	gcc -Wl,--build-id=uuid spin.o -o spin\$n && ./spin\$n 0.05 && rm spin\$n && echo \$n >count
done
END
gcc -O2 -c "$TOP/tests/workloads/spin.c"
bash churn &
started+=($!)
show "carom top -p $!"
printf '\n%8s %9s %8s %11s\n' seconds programs 'RSS MiB' 'open files'
for round in 1 2 3 4 5 6; do
	sleep "$seconds"
	files=("/proc/$viewer/fd"/*)
	printf '%8d %9d %8s %11d\n' $((round * seconds)) "$(cat count)" "$(mib "$(kib "$viewer" VmRSS)")" ${#files[@]}
done

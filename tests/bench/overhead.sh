#!/bin/bash
# How much four busy cores of the emulated board are slowed, with the kernel's work; and the
# recorders' memory with 100 processes. docs/performance.md gives the method.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/board/board.bash
. "$(dirname "$0")/../board/board.bash"

need_packages jq
"$TOP/dev" cross
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
put "$WORKLOADS/mix.lua"
arm-linux-gnueabihf-strip -o root/usr/bin/lua "$(lua "bench-$ARM_CC" "$ARM_CC" -O2 -g)"

on_board --put "$(board_perf)" --put "$(armhf_root time time)" --memory 1024 --timeout 3000 <<'END' >/dev/null
# Two rounds settle the heap. After them there are no page faults, whose locks would add noise.
cat >/tmp/work.lua <<'WORK'
local name, runs = arg[1], tonumber(arg[2])
local function now() return tonumber(io.open("/proc/timer_list"):read(200):match("now at (%d+)")) end
local function round() collectgarbage(); arg = { 1, 1 }; dofile("/usr/bin/mix.lua") end
round()
round()
local start = now()
for _ = 1, runs do round() end
io.stderr:write(string.format("%s %d %d\n", name, (now() - start) // runs, runs))
WORK
export MALLOC_TOP_PAD_=50000000 MALLOC_TRIM_THRESHOLD_=200000000 MALLOC_MMAP_THRESHOLD_=30000000
# run NAME RUNS: the nanoseconds that one run takes on each core, all four being busy.
run() {
	workers=
	for cpu in 0 1 2 3; do
		on_cpu $cpu lua /tmp/work.lua $1 $2 >/dev/null 2>>times
		workers="$workers $!"
	done
	wait $workers
}
# beside NAME RUNS COMMAND...
beside() {
	name=$1 runs=$2
	shift 2
	/usr/bin/time -f "$name %M" -a -o memory sh -c 'echo $$ >/tmp/id; exec "$@"' - "$@" &
	sleep 3
	run $name $runs
	[ $name != caromd ] || grep VmHWM /proc/$(pidof caromd-files)/status >child
	kill -INT $(cat /tmp/id)
	wait $! || true
}

# Each has a file of its own, so that the recorders have 100 programs to keep apart.
for n in $(seq 100); do
	cp /usr/bin/lua /tmp/idle$n
	echo $n >>/tmp/idle$n
	/tmp/idle$n -e 'os.execute("exec sleep 9999")' &
done
sleep 5
run nothing 2
beside caromd 14 caromd --store service
beside record 2 carom record -a -o recording
beside perf 2 perf record -q -N --no-bpf-event -a -e cycles -F 100 --call-graph dwarf -z -o /tmp/data
END

declare -A titles=([caromd]='caromd, defaults (100 Hz)' [record]='carom record -a, defaults (1 kHz)'
	[perf]='perf record -a -F 100 --call-graph dwarf -z')
mean() { awk -v name="$1" '$1 == name { sum += $2; count++ } END { print sum / count }' OFMT=%.0f out/times; }

printf '%-46s %8s %9s %9s\n' '' seconds slowdown 'peak MiB'
for name in caromd record perf; do
	awk -v title="${titles[$name]}" -v name="$name" -v with="$(mean "$name")" -v without="$(mean nothing)" '
		FILENAME ~ /times/ && $1 == name { runs = $3 }
		FILENAME ~ /memory/ && $1 == name {
			printf "%-46s %8.1f %8.2f%% %9.1f\n", title, with * runs / 1e9, 100 * (with / without - 1), $2 / 1024
		}' out/times out/memory
done
awk '{ printf "caromd-files adds %.1f MiB, mostly shared.\n", $2 / 1024 }' out/child
[ "$(board_json '.notes | any(test("rate was lowered"))' service)" = false ] || die "caromd lowered its rate"
echo "caromd: $(board_json '"\(.samples) samples of \(.event), \(.lost) lost"' service)"

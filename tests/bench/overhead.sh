#!/bin/bash
# overhead.sh [idle|mix|slowdown...]: what the service costs the emulated board with the field image,
# beside perf. docs/performance.md gives the method.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/board/field.bash
. "$(dirname "$0")/../board/field.bash"

need_packages jq
"$TOP/dev" cross
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

# on_bench [OPTION...] <<SCRIPT
on_bench() {
	{
		cat <<-'END'
			cd /out
			now() { sed -n 's/^now at \([0-9]*\).*/\1/p' /proc/timer_list; }
			start_daemon() {
				caromd --store /tmp/store$$$1 2>>log &
				daemon=$!
				until_ready
			}
			stop() { kill -INT $1 && wait $1 || true; }
			start_perf() {
				perf record -q -N --no-bpf-event -a -e cycles -F 100 --call-graph dwarf -z -o /tmp/data &
				perf=$!
			}
		END
		cat
	} | on_field --put "$(board_perf)" --timeout 7200 "$@" >/dev/null
}

row() { printf '%-62s %10s %10s\n' "$@"; }
calculate() { awk "BEGIN { printf \"$1\", $2 }"; }
peak() { awk '/^VmHWM/ { printf "%.1f", $2 / 1024 }' "out/$1"; }

idle() {
	on_bench <<-'END'
		count() { carom stat -a -e instructions --duration 60s --format json -o $1.json; }
		count nothing
		before=$(now)
		caromd --store /tmp/timed 2>&1 | { grep -m1 ready; now >ready; } >/dev/null &
		until [ -s ready ]; do sleep 1; done
		stop $(pidof caromd)
		# What a program that does nothing takes in the same place.
		middle=$(now)
		/bin/echo ready 2>&1 | { grep -m1 ready; now >echoed; } >/dev/null &
		sleep 1
		echo $(($(cat ready) - before - ($(cat echoed) - middle))) >start
		mkdir -p /etc/carom
		for mode in auto timer; do
			printf '[sampling]\nmode = %s\n' $mode >/etc/carom/caromd.conf
			start_daemon $mode
			sleep 1
			carom status --format json >$mode.started
			sleep 10
			carom status --format json >$mode.status
			count $mode
			stop $daemon
		done
		start_perf
		sleep 10
		grep VmHWM /proc/$perf/status >perf.memory
		count perf
		stop $perf
	END
	per_second() { jq '.events.instructions.per_second / 1e4 | round / 100' "out/$1.json"; }
	row 'Until ready, ms' "$(calculate %.0f "$(cat out/start) / 1e6")" ''
	row "CPU time in the first second, with the kernel's names, ms" "$(jq '.cpu_seconds * 1000' out/auto.started)" ''
	row 'Idle memory, MiB' "$(jq '.memory_bytes / 104857.6 | round / 10' out/auto.status)" "$(peak perf.memory)"
	row 'Idle board, million instructions a second: hardware mode' "$(per_second auto)" "$(per_second perf)"
	row '  timer mode' "$(per_second timer)" ''
	row '  with no profiler' "$(per_second nothing)" ''
}

mix() {
	on_bench <<-'END'
		start_daemon
		sleep 1
		field mix 28 &
		# A mark ends the interval, so that its samples are counted and its writing is paid for.
		for part in 0 8 12 7; do
			sleep $part
			carom mark part$part
			usleep 100000
			carom status --format json >status$part
		done
		wait $!
		stop $daemon
		cp -r /tmp/store$$ store
	END
	row 'The mix, us a sample: first 8 s' "$(sample_cost out/status0 out/status8)" ''
	row '  from 20 s to 27 s' "$(sample_cost out/status12 out/status7)" ''
	row '  peak memory, MiB' "$(jq '.peak_memory_bytes / 104857.6 | round / 10' out/status7)" ''
	row '  samples; lost' "$(jq -r '"\(.samples); \(.lost)"' out/status7)" ''
	row '  rate at the end, Hz' "$(jq .rate out/status7)" ''
	field_report out/store --format folded >stacks 2>/dev/null
	row '  cut stacks, %' "$(share '\[cut]' stacks)" ''
}

slowdown() {
	on_bench <<-'END'
		# Random hash seeds and addresses would change the work by as much as the profilers cost.
		export PYTHONHASHSEED=0 PERL_HASH_SEED=0
		echo 0 >/proc/sys/kernel/randomize_va_space
		# The same work on each core, whose programs have run before.
		round() {
			workers=
			cpu=0
			for name in python perl sqlite jpeg; do
				on_cpu $((cpu++)) sh -c "for _ in $(seq -s ' ' $2); do field $name; done >/dev/null; grep 'now at' /proc/timer_list >>$1"
				workers="$workers $!"
			done
			echo "began $began" >>$1
			wait $workers
		}
		timed() { began=$(now) && round $1 2; }
		round warm 1
		timed nothing
		start_daemon
		warm_until=$(($(now) + 20000000000))
		while [ $(now) -lt $warm_until ]; do round warm 1; done
		timed caromd
		stop $daemon
		start_perf
		sleep 2
		timed perf
		stop $perf
		timed again
	END
	seconds() { awk '/^began/ { start = $2 } /^now/ { sum += $3 } END { printf "%.6f", (sum - 4 * start) / 1e9 }' "out/$1"; }
	slower() { calculate %.2f "100 * ($(seconds "$1") / $(seconds nothing) - 1)"; }
	row 'Slowdown of four cores, kernel included, %' "$(slower caromd)" "$(slower perf)"
	row '  with no profiler again, which is the noise' "$(slower again)" ''
}

for part; do [[ $part =~ ^(idle|mix|slowdown)$ ]] || die "give idle, mix or slowdown, not '$part'"; done
row '' caromd perf
[ $# -gt 0 ] || set -- idle mix slowdown
for part; do "$part"; done

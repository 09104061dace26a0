#!/usr/bin/env bats
# Cores that are isolated, and cores whose clock is slower than their top frequency.

load board

@test "board: an isolated core is left in peace and named, unless it is asked for" {
	put_loops
	on_board --append isolcpus=3 <<'END'
interrupts() { awk '/arm-pmu|Function call|IRQ work/ { sum += $5 } END { print sum }' /proc/interrupts; }
# The kernel itself calls each core that has new memory statistics. This leaves it one more round.
echo 1000 >/proc/sys/vm/stat_interval
sleep 2
carom doctor >doctor
on_cpu 3 loop3 100
on_cpu 1 loop1 0.2
printf '[sampling]\nrate = 1000\ncpu_budget = none\n' >/tmp/conf
caromd --config /tmp/conf --store default 2>log &
daemon=$!
until_ready
before=$(interrupts)
usleep 1200000
echo $(($(interrupts) - before)) >interrupts
carom mark asked
echo 'cpus = all' >>/tmp/conf
kill -HUP $daemon
usleep 200000
kill $daemon
wait $daemon
carom record -o chosen -a --cpus 2-3 --duration 100ms 2>chosen.log
END
	[ "$(cat out/interrupts)" -eq 0 ]
	contains "$(cat out/doctor)" '3  not tested: it is isolated' patched
	contains "$(cat out/log)" 'CPU 3 is left out, as it is isolated'
	contains "$(board_report out/default 2>&1)" 'CPU 3 is left out, as it is isolated'
	holds "$(board_json '[.rows[] | select(.name == "loop3").self] | add' default) < 250"
	holds "$(board_self loop3 default --phase asked) > 50"
	contains "$(cat out/chosen.log)" 'CPUs 0-1 are left out'
	holds "$(board_self loop3 chosen) > 80"
}

busiest_seconds() { carom timeline "out/$1" --format json | jq '.boards[0].busiest.consumers[0].cpu_seconds'; }

# The emulated board has no cpufreq driver, so the script puts its file in place.
@test "board: at 40% of the top frequency, the rate and a process's load are what they say" {
	put_loops
	on_board --cpus 2 --speed 400@0.1 <<'END'
mount -t tmpfs tmpfs /sys/devices/system/cpu/cpu0
mkdir /sys/devices/system/cpu/cpu0/cpufreq
echo 1000000 >/sys/devices/system/cpu/cpu0/cpufreq/scaling_max_freq
on_cpu 1 loop1 100
carom record -o rate -p $! -F 500 --interval 1s --duration 3s
carom record -o period -p $! -c 2000000 --duration 1s
END
	# The first second is for measuring the clock.
	near "$(board_json '.samples / .seconds' rate --last 1s)" 500 "500 * $RATE_ERROR"
	near "$(busiest_seconds rate)" 1 "$RATE_ERROR"
	# A period that is given is kept exact.
	near "$(busiest_seconds period)" 1 0.05
}

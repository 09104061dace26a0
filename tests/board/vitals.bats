#!/usr/bin/env bats
# carom stat and the vital signs on the board, whose DDR and L2 counts are fixed shares of its
# instructions. It has no cpufreq and no thermal zone, so the script lays files in their place.

load board

build_programs() {
	for program in leak holder; do "$ARM_CC" -O2 "$WORKLOADS/$program.c" -o $program; done
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	put_loops
	put "$(built vitals "$(echo "$WORKLOADS"/{leak,holder}.c)" build_programs)"/{leak,holder}
	on_board <<'END'
count() { name=$1; shift; carom stat --format json -o $name.json "$@"; }
count command --ddr --l2 -- sh -c 'loop1 0.05 & loop2 0.05; wait'
carom stat --ddr --l2 -- loop1 0.02 >command.txt
count idle -a -e instructions --duration 1s
count crowded -e r3,r68,r1,r2,r4,r5,r6,r7 -- loop1 0.1
carom stat -e cycles:u -- true 2>one-mode || true
su nobody -c 'carom stat --ddr -- true' 2>refused || true

mount -t tmpfs none /sys/class
mount -t tmpfs none /sys/devices/system/cpu/cpu0
zone=/sys/class/thermal/thermal_zone0 cpufreq=/sys/devices/system/cpu/cpu0/cpufreq
mkdir -p $zone $cpufreq
echo imx_thermal_zone >$zone/type
echo 48500 >$zone/temp
echo 792000 >$cpufreq/scaling_cur_freq
mount -o remount,hidepid=2 /proc

for _ in 1 2 3 4 5 6; do holder 16 & done
last=$!
echo $last >holder.pid
usleep 100000
printf '[service]\nuser = nobody\n' >/tmp/caromd.conf
caromd --config /tmp/caromd.conf --store /tmp/store 2>log &
daemon=$!
until_ready
leak 70 &
sleep 65
count alone -a --ddr --duration 50ms

printf '[vitals]\nddr = yes\nl2 = yes\n' >>/tmp/caromd.conf
kill -HUP $daemon
usleep 100000
echo 81200 >$zone/temp
kill -USR1 $last
usleep 500000
on_cpu 3 loop3 0.5
usleep 20000
carom mark busy
usleep 100000
carom mark shared
count beside -a --ddr --l2 --duration 200ms
carom mark --end
kill $daemon
wait $daemon
cp -r /tmp/store .
END
}

setup() { cd "$BATS_FILE_TMPDIR/out" || return; }

chart() { carom timeline store --format json "${@:2}" | jq -cer ".boards[0] | $1"; }

@test "board: stat counts a command's children on all cores, with the chip's traffic" {
	cat command.json command.txt
	near "$(jq .events.instructions.count command.json)" 1.05e8 0.06e8
	near "$(jq .ipc command.json)" 1 0.01
	near "$(jq '.cpu_seconds * 1e9 / .events.cycles.count' command.json)" 1 0.03
	near "$(jq '.events["cache-misses"].per_1000_instructions' command.json)" 15.625 0.1
	near "$(jq '.ddr.read_mb_per_second * 8e6 / .events.instructions.per_second' command.json)" 1 0.03
	near "$(jq '.ddr.read_mb_per_second / .ddr.written_mb_per_second' command.json)" 2 0.01
	near "$(jq .l2.hit_percent command.json)" 75 0.1
	contains "$(cat command.txt)" '~ instructions' 'IPC 1.00' 'MB/s  DDR read' '75.0%  L2 hits'
}

@test "board: stat leaves an idle board idle, and scales events that take turns" {
	holds "$(jq .events.instructions.count idle.json) < 1e6"
	near "$(jq .seconds idle.json)" 1 0.02
	jq -e '.events.r3 | .estimate and .counted_percent < 95' crowded.json
	near "$(jq '.events.r3.count * 64 / .cpu_seconds / 1e9' crowded.json)" 1 0.05
	contains "$(cat one-mode)" 'one mode alone'
	contains "$(cat refused)" 'not permitted' CAP_PERFMON
}

@test "board: by default the service leaves the DDR counters to others; later both take turns" {
	cat beside.json
	jq -e '.ddr.counted_percent == 100' alone.json
	jq -e '.ddr.counted_percent < 90 and .events.cycles.counted_percent == 100' beside.json
	near "$(jq .ddr.read_mb_per_second beside.json)" 125 5
	near "$(jq .cpu_seconds beside.json)" 0.2 0.04
	# One loop makes 187.5, and the second mark's own start about 9.
	near "$(chart .vitals.ddr_mb_per_second.mean --phase busy)" 196 10
	# With the start of stat.
	near "$(chart .vitals.ddr_mb_per_second.mean --phase shared)" 215 35
	near "$(chart .vitals.l2_hit_percent --phase busy)" 75 0.2
	[ "$(chart '.rows[0].vitals | [.ddr_mb_per_second, .l2_hit_percent]')" = '[null,null]' ]
}

@test "board: under hidepid, a small leak stands out among larger processes" {
	run -0 carom timeline store --show memory
	echo "$output"
	[[ $(grep steadily <<<"$output") =~ ^leak\ \([0-9]+\)\ grew\ [^$'\n']*:\ 2\.[34]\ MiB\ a\ minute$ ]]
	[ "$(chart '.rows[3].vitals.processes | [.[:5][].process] | unique')" = '["holder"]' ]
}

@test "board: a sleeping process that takes much memory is seen at once, as are heat and clock" {
	[ "$(chart '.vitals.processes[0] | [.pid, (.resident_bytes / 1048576 | floor)]')" = "[$(cat holder.pid),32]" ]
	[ "$(chart '.vitals | [.celsius.low, .celsius.high, .mhz.mean]')" = '[48.5,81.2,792]' ]
}

@test "board: without the workaround, stat does not pass one core for all; isolated ones are left out" {
	cd "$BATS_TEST_TMPDIR"
	put_loops
	on_board --append 'arm_pmu.shared_irq=off isolcpus=3' <<'END'
on_cpu 3 loop3 1
carom stat -a --format json --duration 50ms >others.json
carom stat -a --format json --duration 50ms --cpus 3 >isolated.json
carom stat -a --cpus all --format json -- true >usual.json
carom stat -a -e instructions -- true 2>named || true
END
	jq -e '(.events | keys) == ["context-switches", "page-faults"] and .ipc == null and
		(.notes | length == 1 and (.[0] | test("share one PMU interrupt")))' out/usual.json
	jq -e '.cores == 3 and .cpu_seconds < 0.04 and (.notes[0] | test("isolated.*[(]3[)]"))' out/others.json
	jq -e '.cores == 1 and .cpu_seconds >= 0.04' out/isolated.json
	contains "$(cat out/named)" 'cannot be counted' arm_pmu.shared_irq=follow
}

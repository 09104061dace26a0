#!/usr/bin/env bats
# Which mode Carom chooses for each kernel and wiring, what it says of it, and what doctor finds.

load board

FOUR_LOOPS=$(
	cat <<'END'
carom doctor --format json >doctor.json || true
carom doctor >doctor.txt || true
carom events >events 2>&1
printf '[sampling]\nrate = 1000\ncpu_budget = none\n' >/tmp/caromd.conf
caromd --config /tmp/caromd.conf --store store 2>log &
daemon=$!
until_ready
for cpu in 0 1 2 3; do on_cpu $cpu loop$cpu 100; done
# The loops' own start would cost one of them a fifth of so short a phase.
for cpu in 0 1 2 3; do until pidof loop$cpu >/dev/null; do usleep 2000; done; done
usleep 10000
carom mark busy
usleep 200000
carom mark after
killall loop0 loop1 loop2 loop3
carom status >status
kill $daemon
wait $daemon
END
)

# four_loops EVENT MODE VERDICT [RUN_OPTION...]: each loop gets its quarter, and the kernel is calm.
four_loops() {
	put_loops
	on_board "${@:4}" <<<"$FOUR_LOOPS"
	cat out/doctor.txt out/log
	[ "$(board_json '.event + " " + .mode' store)" = "$1 $2" ]
	for cpu in 0 1 2 3; do
		near "$(board_self loop$cpu store --phase busy)" 25 4
	done
	lacks "$(cat out/dmesg.log)" 'nobody cared'
	[ "$(jq -r '.verdict + " " + .mode' out/doctor.json)" = "$3 $2" ]
	contains "$(cat out/doctor.txt)" "$3" 'SABRE Lite' Cortex-A9
	contains "$(board_report out/store 2>/dev/null)" "mode: $2"
}

# explains PART...: in the daemon's log, its status and every report.
explains() {
	contains "$(cat out/log)" "$@"
	contains "$(cat out/status)" "$@"
	contains "$(board_report out/store -v 2>&1)" "$@"
	contains "$(cat out/doctor.txt)" "$@"
}

@test "board: with the patch, four loops get a quarter of the hardware samples each" {
	four_loops cycles hardware patched
	jq -e '.workaround == "follow" and (.cores | length == 4 and
		all(.counts and .samples >= .expected - 1 and .expected > 10 and .skid.median > 0))' out/doctor.json
	contains "$(cat out/events)" cycles DCACHE_REFILL
	lacks "$(cat out/events)" LLC-loads
}

@test "board: without the patch, all cores are sampled by timer, and it says why" {
	four_loops cpu-clock timer unpatched --kernel "${CAROM_BOARD_KERNEL:-6.1}-stock"
	explains 'share one PMU interrupt' 'kernel patch'
	lacks "$(cut -d' ' -f1 out/events)" cycles
}

@test "board: with the patch turned off, the remedy is the boot option" {
	four_loops cpu-clock timer unpatched --append arm_pmu.shared_irq=off
	explains arm_pmu.shared_irq=follow
}

@test "board: with no interrupt in the device tree, timer samples are weighted by the counters" {
	four_loops cycles weighted counting-only --kernel "${CAROM_BOARD_KERNEL:-6.1}-stock" --dtb noirq
	explains 'has no interrupt'
	# Four cores of 1 GHz.
	board_json '.estimate and (.weight / .seconds / 4e9 | . > 0.9 and . < 1.05)' store --phase busy
}

@test "board: where every core counts but only CPU 0 is interrupted, no storm is started" {
	four_loops cpu-clock timer unpatched --kernel "${CAROM_BOARD_KERNEL:-6.1}-stock" --dtb dummy
}

@test "board: an event that opens and never fires is noticed at the start" {
	four_loops cpu-clock timer silent --kernel "${CAROM_BOARD_KERNEL:-6.1}-stock" --dtb silent
	explains 'samples do not arrive' interrupt-affinity
}

@test "board: counters that read zero are told from the shared interrupt" {
	four_loops cpu-clock timer dead-counters --pmu dead
	explains ERR006259 secure-reg-access
}

@test "board: counters that stand still are told from the shared interrupt" {
	four_loops cpu-clock timer dead-counters --pmu frozen
}

@test "board: with no PMU the timer is used, and one message says what to check" {
	four_loops cpu-clock timer no-pmu --dtb nopmu
	explains CONFIG_HW_PERF_EVENTS "pmu node"
	[ "$(grep -c CONFIG_HW_PERF_EVENTS out/log)" -eq 1 ]
}

@test "board: a user without permission is told what to change, and samples by timer" {
	put_loops
	on_board <<'END'
chmod 777 .
su nobody -c 'carom doctor --format json >doctor.json; carom record -o store -- loop1 0.1 2>log'
echo 1 >/proc/sys/kernel/perf_event_paranoid
su nobody -c 'carom record -o allowed -- loop1 0.1'
END
	jq -e '.verdict == "no-permission" and (.remedy | test("CAP_PERFMON.*perf_event_paranoid"))' out/doctor.json
	contains "$(cat out/log)" perf_event_paranoid=1
	board_json '.mode == "timer" and .rows[0].name == "loop1"' store
	board_json '.mode == "hardware" and .rows[0].name == "loop1"' allowed
}

@test "board: doctor --accuracy reports samples against the count, and skid" {
	on_board <<<'carom doctor --accuracy --format json >doctor.json'
	jq -e '[.accuracy[].cores[]] | length == 5 and
		all(.expected >= 2000 and .samples > 0.99 * .expected and .skid.p99 >= .skid.median)' out/doctor.json
}

#!/usr/bin/env bats
# Events on the Cortex-A9: names, modes, several at once, and cores that go silent or away.

load board

# The daemon, at a rate that fills a short test, with its store in out/store.
START=$(
	cat <<'END'
printf '[sampling]\nrate = 1000\ncpu_budget = none\n[store]\ninterval = 1s\n' >/tmp/caromd.conf
caromd --config /tmp/caromd.conf --store store 2>log &
daemon=$!
until_ready
stop() { carom status --format json >status.json; kill $daemon; wait $daemon; }
END
)

@test "board: a user-only profile works on a core that has no mode filter" {
	put_loops
	on_board <<'END'
work='dd if=/dev/zero of=/dev/null bs=1M count=300; loop0 0.1'
carom record -o both -- sh -c "$work"
carom record -o user -e cycles:u -- sh -c "$work"
carom record -o kernel -e cycles:k -- sh -c "$work"
END
	holds "$(board_self '[kernel]' both --by object) > 20"
	board_json '.event == "cycles:u" and .mode == "hardware" and .samples > 80' user
	[ "$(board_self '[kernel]' user --by object)" = 0 ]
	[ "$(board_self '[kernel]' kernel --by object)" = 100 ]
}

@test "board: where libpfm4 knows no core, generic names and raw codes still work" {
	put_loops
	on_board <<'END'
carom record -o named -e dcache_refill -- loop0 0.1
carom events >described
carom status 2>advice || true
export LIBPFM_DISABLED_PMUS=arm_ac9
carom events >events
carom record -o generic -e cycles -- loop0 0.05
carom record -o raw -e r68 -- loop0 0.1
carom record -o wrong -e DCACHE_REFILL -- true 2>unknown || echo $? >>unknown
carom record -o wrong -e cylces -- true 2>misspelt || echo $? >>misspelt
for name in $(cut -d' ' -f1 events); do carom record -o /tmp/any --no-stacks -e $name:u -- true 2>>each; done
END
	board_json '.event == "DCACHE_REFILL" and .rows[0].name == "loop0"' named
	board_json '.event == "cycles" and .rows[0].name == "loop0"' generic
	board_json '.event == "r68" and .rows[0].name == "loop0"' raw
	contains "$(cat out/unknown)" "'DCACHE_REFILL'" $'\n1'
	contains "$(cat out/misspelt)" "'cylces'" $'\n1'
	contains "$(cat out/events)" cycles instructions
	lacks "$(cat out/events)" DCACHE_REFILL
	[ ! -e out/wrong ]
	[ "$(grep INST_OUT_OF_RENAME out/described | grep -oi approximate)" = approximate ]
	[ "$(grep -ci 'approximate.*approximate' out/described)" = 0 ]
	# This root has no systemd.
	contains "$(cat out/advice)" "start it with 'caromd'"
}

# The emulator counts one instruction a cycle, and one refill in 64.
expect_ratios() {
	board_report out/store
	board_json '.rows[0] | .name == "loop0" and .ratios.IPC.estimate' store
	near "$(board_json '.rows[0].ratios.IPC.value' store)" 1 0.06
	near "$(board_json '.rows[0] | .self_weight / .events.DCACHE_REFILL.self_weight' store)" 64 4
	contains "$(board_report out/store 2>&1)" IPC estimate
}

@test "board: several events give ratios for each function, marked as estimates" {
	put_loops
	on_board <<'END'
carom record -o store -e cycles,instructions,DCACHE_REFILL -F 2000 -- loop0 0.25
carom record -o set -e @ipc -- loop0 0.05
carom record -o many -e r1,r2,r3,r4,r5,r6,r7 -- true 2>too-many || true
END
	expect_ratios
	board_json '.rows[0].events | has("instructions")' set
	contains "$(cat out/too-many)" 'too few counters'
}

@test "board: weighted samples give the same ratios" {
	put_loops
	on_board --kernel "${CAROM_BOARD_KERNEL:-6.1}-stock" --dtb noirq \
		<<<'carom record -o store -e cycles,instructions,DCACHE_REFILL -- loop0 0.2'
	board_json '.mode == "weighted"' store
	expect_ratios
}

@test "board: record and doctor work beside the service, and time lost to others is recorded" {
	put_loops
	on_board <<END
$START
carom doctor --format json >doctor.json
carom record -o beside -- loop1 0.2
carom mark crowded
carom record -o /tmp/rival -a -e r1,r2,r3,r4,r5,r6 -c 1M --duration 3s
stop
END
	jq -e '.verdict == "patched"' out/doctor.json
	board_json '.event == "cycles" and .mode == "hardware"' beside
	near "$(board_json .samples beside)" 200 15
	near "$(board_json .samples store --process loop1)" 200 15
	board_json '.notes | any(test("another profiler had the counters"))' store --phase crowded
}

@test "board: a core that loses an overflow after a minute is re-armed, and the gap is recorded" {
	put_loops
	# The overflow that is lost could otherwise be the spare event's, which costs no sample.
	on_board --pmu lose=2@62 <<END
${START/cpu_budget/spare_samples = no\\ncpu_budget}
sleep 61
carom status --format json >idle.json
sleep 1
on_cpu 2 loop2 0.1
sleep 3
on_cpu 2 loop2 0.1
sleep 3
carom mark healed
on_cpu 2 loop2 0.2
wait \$!
stop
END
	jq -e '.gap_seconds == 0 and .mode == "hardware"' out/idle.json
	jq -e '.gap_seconds > 0 and .mode == "hardware"' out/status.json
	board_json '.gap_seconds > 0.008 and (.notes | any(test("CPU 2 was busy")))' store
	# The gap is what the samples of the loops' 0.4 s lack.
	near "$(board_json '.gap_seconds * 1000 + .samples' store --process loop2)" 400 25
	near "$(board_json .samples store --phase healed --process loop2)" 200 15
}

@test "board: the daemon leaves the cycle counter to others, until lost overflows cost it seconds" {
	put_loops
	# A slow clock makes busy seconds cheap. Each core loses more than one of them.
	on_board --put "$(board_perf)" --speed 100@2 --pmu lose=0@8 --pmu lose=1@8 \
		--pmu lose=2@8 --pmu lose=3@8 <<END
sleep 2
${START/rate = 1000/spare_samples = no}
count() { perf stat -x, -e cycles -o \$1.csv -- loop0 0.01; }
count before
usleep \$(awk '{ print int((6.5 - \$1) * 1e6) }' /proc/uptime)
for cpu in 0 1 2 3; do on_cpu \$cpu loop\$cpu 4; done
sleep 5
count after
carom mark later
on_cpu 2 loop2 2
wait \$!
stop
END
	grep -E '^[0-9]{7,},,cycles' out/before.csv
	grep -E '^<not counted>,,cycles' out/after.csv
	[ "$(grep -c 'the cycle counter takes over' out/log)" -eq 1 ]
	jq -e '.mode == "hardware" and .gap_seconds > 3' out/status.json
	near "$(board_json .samples store --phase later --process loop2)" 200 15
}

@test "board: a core that stays silent makes the daemon change to the timer" {
	put_loops
	on_board --pmu mute=2@3 <<END
$START
sleep 3
for _ in 1 2 3 4 5 6 7 8; do on_cpu 2 loop2 0.05; sleep 1; done
carom mark later
on_cpu 2 loop2 0.2
wait \$!
stop
END
	jq -e '.mode == "timer" and .gap_seconds > 0 and (.caveat | test("CPU 2 stopped"))' out/status.json
	board_json '.event == "cpu-clock" and .samples > 180' store --phase later --process loop2
}

@test "board: sampling resumes on a core that comes back, or that starts offline" {
	put_loops
	on_board <<END
plug() { echo \$2 >/sys/devices/system/cpu/cpu\$1/online; }
plug 3 0
${START/interval = 1s/interval = 2s}
plug 1 0; sleep 2; plug 1 1
plug 2 0; plug 2 1
plug 3 1
# On the core of a loop, it would take a part of the loop's time.
taskset -p 1 \$daemon >/dev/null
carom mark back
usleep 1500000
for cpu in 1 2 3; do on_cpu \$cpu loop\$cpu 0.1; done
usleep 300000
carom mark --end
stop
END
	jq -e '.mode == "hardware"' out/status.json
	[ "$(grep -c ': ready;' out/log)" -eq 1 ]
	holds "$(board_json .seconds store --phase back) <= 2"
	for cpu in 1 2 3; do
		near "$(board_json .samples store --phase back --cpu $cpu --process loop$cpu)" 100 10
	done
}

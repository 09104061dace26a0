#!/usr/bin/env bats
# Boots and clocks, small disks, and what Carom 0.1 stored.
# shellcheck disable=SC2154 # bats sets $stderr, and the helpers set $pid

load ../helpers
load guest
load stores

processes() { field '[.rows[].name] | sort | join(" ")' --by process "$@"; }

# Three boots of a board with no clock battery. Each starts at $1.
make_boots() {
	make_store s "@ boot=1 wall=$1 seconds=100" 'first;f 1' '@' 'first_late;f 1' \
		'@ boot=2 start=0 phase=update' 'second;f 1' '@ boot=3 start=0 seconds=30 phase=' 'third;f 1' '@' 'third_late;f 1'
}

@test "history: --boot and --last go by the order of boots, whatever their dates" {
	make_boots 0
	[ "$(processes s --boot 0)" = 'third third_late' ]
	[ "$(processes s --boot -2)" = 'first first_late' ]
	[ "$(processes s --last 20s)" = third_late ]
	[ "$(processes s --last 1h)" = 'third third_late' ]
	[ "$(processes s --boot -2 --last 20s)" = first_late ]
	[ "$(processes s --phase update --last 20s)" = second ]
	[ "$(processes s --process 'first*' --last 20s)" = first_late ]
	contains "$(carom diff s --boot -1 --vs --boot 0 --by process 2>&1)" second third_late
	carom pack s --boot -1 -o one.carom
	[ "$(processes one.carom)" = second ]
	run -1 carom report s --boot -3
	contains "$output" '--boot can be from -2 to 0'
	run -2 carom report s --boot 1
	contains "$output" '-1 for the one before'
}

@test "history: a relative time means the last boot where the clock repeats, and a date says so" {
	make_boots $(($(date +%s) - 60))
	[ "$(processes s --since 20s)" = third_late ]
	contains "$(carom report s --since 20s 2>&1)" 'an earlier boot has the same dates'
	contains "$(carom report s --since "@$(($(date +%s) - 20))" 2>&1)" 'choose one with --boot'
	make_store good "@ boot=1 wall=$(($(date +%s) - 60))" 'before;f 1' "@ boot=2 start=0 wall=$(($(date +%s) - 30))" 'after;f 1'
	[ "$(processes good --since 5m)" = 'after before' ]
	make_store early "@ boot=7 wall=$(($(date +%s) - 600))" 'oldest;f 1'
	[ "$(processes good early --boot -2)" = oldest ]
}

@test "history: a mistyped date moves only its own time, and a clock that is set late dates what was before" {
	make_store typo '@ seconds=3600' 'right;f 1' '@ seconds=10 wall=2900000000' 'wrong;f 1'
	[ "$(processes typo --until 2026-03-02)" = right ]
	make_store undone '@ seconds=600' 'a;f 1' '@ wall=2900000000' 'b;f 1' '@ wall=1772323200' 'c;f 1' '@ wall=5' 'd;f 1'
	has '.start == 1772323200 and .end == 1772325600' undone
	make_store stale '@ wall=1772000000' 'before_ntp;f 1' '@ seconds=600 wall=1772323200' 'after;f 1'
	has '.start == 1772323200' stale
}

@test "history: a period that was widened says so in every format" {
	make_store s '@ seconds=3600' 'backup;zip 500'
	for command in 'report' 'report --format '{json,csv,folded} 'flame -o -' 'pack -o p.carom'; do
		# shellcheck disable=SC2086 # split on purpose
		run -0 --separate-stderr carom $command s --since '2026-03-01 00:30' --until 00:40
		contains "$stderr" 'widened to whole intervals, and covers 2026-03-01 00:00:00 to 2026-03-01 01:00:00'
	done
	lacks "$(carom report s --since 2026-03-01 2>&1)" widened
}

@test "history: the daemon carries on in a store of format 1, and in a folder with .keep" {
	cp -r "$TOP/tests/stores/format-1" store
	background "$(workloads)/spin" 600
	spinner=$pid
	start_daemon "$spinner" '[store]' 'interval = 100ms'
	eventually has '.samples > 0' store --event cpu-clock
	stop_daemon
	has '.samples == 145' store --board kiosk
	has '.samples == 145' "$TOP/tests/stores/format-1.carom" store --board kiosk
	rm store/*
	rm store/.service
	echo 'for git' >store/.keep
	start_daemon "$spinner" '[store]' 'interval = 100ms'
	eventually has '.samples > 0' store
}

# Carom 0.1 rolled this up, and kept the callers of "hot" alone.
@test "history: totals that a roll-up of format 1 cannot give are marked, and are no regression" {
	old=$TOP/tests/stores/format-1-rolled-up
	make_store whole '@ seconds=600' 'app;main;hot 4000' 'app;main;parse;'{a,b,c}' 1000' 'app;main;draw;d 3000'
	has '.samples == 10000 and .totals_are_lower_bounds' "$old"
	has '.totals_are_lower_bounds | not' whole
	contains "$(carom report "$old" 2>&1)" 'Total*' 'at least'
	carom diff "$old" whole --measure total --fail-above 1%
	make_store worse '@ seconds=600' 'app;main;hot 9000' 'app;main;draw;d 1000'
	run -1 carom diff "$old" worse --fail-above 1%
}

has_rolled_up() { [ -n "$(find store -name '*.seg' | awk -F'[-/.]' '$2 != $3')" ]; }

@test "history: on a small disk it rolls up to fit, and leaves a reserve" {
	mounted store
	mount -t tmpfs -o size=128k none store
	# shellcheck disable=SC2016 # for that shell
	background sh -c 'while :; do ls -lR /usr/include/linux >/dev/null; done'
	start_daemon "$pid" '[sampling]' 'rate = 2000' 'cpu_budget = none' '[store]' 'interval = 100ms'
	carom mark first
	eventually has '.samples > 20' store --phase first
	carom mark later
	eventually has '.samples > 0' store --phase later
	first=$(field .samples store --phase first)
	eventually daemon_status '.bytes_written > 200000'
	has_rolled_up
	daemon_status '.store_problem == "" and .store_room_bytes < 110000'
	head -c 16000 /dev/zero >store/settings
	has ".samples == $first" store --phase first
}

#!/usr/bin/env bats
# Vital signs in the views: from invented histories, and from a real daemon.
# shellcheck disable=SC2154 # the helpers set $pid

load ../helpers
load ../screen
load vitals

setup_file() {
	export HOUR=$BATS_FILE_TMPDIR/hour
	cd "$BATS_FILE_TMPDIR" || return
	build_write_load
	gcc -O2 "$WORKLOADS/holder.c" -o holder
	an_hour | write_load hour
}

teardown() {
	screen_close
	end_background
}

chart() { carom timeline --format json "${@:2}" | jq -cer ".boards[0] | $1"; }

@test "vitals: a small leak stands out from a start-up, a collector and spikes" {
	run -0 carom timeline "$HOUR" --show memory
	contains "$output" 'imx6: available memory in MiB, of 512, 5.0 min a row' \
		'03:15:00   387.3    20.0 |######------------------ | leak 2.7^, starter 80.0, collector 49.1,' \
		'Least available: 20.0 MiB, in the row from 2026-03-03 03:15:00' \
		'starter (10) grew from 20.0 MiB to 80.0 MiB in 59.8 min'$'\n' '\x1b[31m</script> 7.8'
	[ "$(grep steadily <<<"$output")" = 'leak (15) grew from 2.0 MiB to 3.8 MiB in 59.8 min, steadily: 2.8 MiB an hour' ]
	near "$(chart '.growing[0].steady_bytes_per_second' "$HOUR")" 819.2 1
	[ "$(chart '[.rows[0].vitals.processes[].process]' "$HOUR" --show memory --process 'lea*,13')" = '["player","leak"]' ]
}

@test "vitals: each chart has the mean and keeps a short extreme" {
	contains "$(carom timeline "$HOUR" --show frequency)" '03:30:00     976     396 |##########-------------- |' \
		'Slowest: 396 MHz, in the row from 2026-03-03 03:30:00'
	contains "$(carom timeline "$HOUR" --show temperature)" '03:30:00    51.5    95.5 |#############----------- |' \
		'Hottest: 95.5 degrees C'
	contains "$(carom timeline "$HOUR" --show ddr)" '03:30:00     400     500 |####################-----| 100 written'
	# Of all requests, and not the mean of 100% and 44%.
	contains "$(carom timeline "$HOUR" --show l2)" '03:30:00   50.0%    5.00 |'
}

@test "vitals: what was not recorded is said, with the remedy, and is never zero" {
	{
		echo "imx6 1 - $NIGHT 100 10 player=8"
		echo "imx6 1 - $((NIGHT + 10)) 110 10 player=8 @celsius=-12.5"
	} | write_load store
	contains "$(carom timeline store --show temperature)" $'03:00:00       -\n03:00:10   -12.5   -12.5'
	[ "$(chart '[.vitals.celsius.mean, .vitals.mhz]' store)" = '[-12.5,null]' ]
	run -1 carom timeline store --show ddr
	contains "$output" 'no DDR bandwidth was recorded' "'ddr = yes' under [vitals]"
	run -1 carom timeline "$TOP/tests/stores/format-1" --show memory
	run -2 carom timeline store --show heat
	contains "$output" 'load, memory, frequency, temperature, ddr or l2'
	run -2 carom timeline store --show memory --cpu 1
	run -2 carom timeline store --show memory --snapshot 1
	run -2 carom timeline store --show ddr --process player
}

@test "vitals: packs and merges keep them, once, and a pack of one process names no other" {
	expected=$(chart '[.vitals, .growing, .rows]' "$HOUR")
	carom pack "$HOUR" -o whole.carom
	[ "$(chart '[.vitals, .growing, .rows]' whole.carom)" = "$expected" ]
	an_hour other | write_load other
	carom merge "$HOUR" whole.carom other -o merged
	[ "$(chart '[.vitals, .growing, .rows]' merged --board imx6)" = "$expected" ]
	carom pack "$HOUR" --process leak -o part.carom
	[ "$(chart '[.rows[].vitals.processes[].process] | unique' part.carom)" = '["leak"]' ]
}

@test "vitals: top shows those of a store's period" {
	need_packages tmux ncurses-base
	screen_open 80 24
	type_line "carom top $HOUR"
	see '^ Available 398.9 MiB, Clock 994 MHz, Chip 50.1 C, DDR 400 MB/s, L2 hits 50%$'
	see '^ Resident: leak 3.8 MiB [(]grows 2.8 MiB an hour[)]  starter 80.0 MiB'
}

# holds_mib LEAST MOST: the newest interval has the holder at such a size.
holds_mib() {
	chart ".rows[-1].vitals.processes[] | select(.process == \"holder\").resident_bytes / 1048576 |
		. >= $1 and . < $2" store --step 100ms >/dev/null 2>&1
}

@test "vitals: the daemon follows a process that was asleep before it, and goes on without DDR counters" {
	background "$BATS_FILE_TMPDIR/holder" 20
	holder=$pid
	eventually grep -q sigtimedwait "/proc/$holder/wchan"
	start_daemon "$holder" '[store]' 'interval = 200ms' '[vitals]' 'ddr = yes'
	contains "$(cat log)" 'going on without DDR bandwidth'
	eventually holds_mib 20 25
	kill -USR1 "$holder"
	eventually holds_mib 40 45
	stop_daemon
	[ "$(chart '[.rows[].vitals.processes[].process] | unique' store)" = '["holder"]' ]
	near "$(chart '.vitals.total_bytes.mean / 1024' store)" "$(awk '/MemTotal/ { print $2 }' /proc/meminfo)" 64
}

#!/usr/bin/env bats
# Snapshots and traces: from the daemon, from record, and in stores with known contents.
# shellcheck disable=SC2154 # the helpers set $pid

load ../helpers
load stores

setup_file() {
	need_packages socat
	PROGRAMS=$(workloads)
	export PROGRAMS
}

watch_spin() {
	background "$PROGRAMS/spin" 600
	start_daemon "$pid" "$@"
	eventually daemon_status '.samples > 30'
}

snapshots() { carom timeline "${2:-store}" --format json 2>/dev/null | jq -er ".snapshots | $1"; }

stacks() { carom report --format folded "$@" 2>/dev/null | xargs; }

make_history() {
	make_store store '@' 'app;main;early 2' 'app;main;late 2' 'other;main 1' \
		'@ start=0 snapshot=stall' '+1000 1 cpu-clock 10 app;main;old' \
		'@ start=1 seconds=9 snapshot=stall' '+9300 1 cpu-clock 10 app;main;early' \
		'+9400 1 cpu-clock 10 app;main;early' '+9401 1 cpu-clock 10 app;main;late' \
		'+9500 2 cpu-clock 10 other;main' '+10000 1 cpu-clock 10 app;main;late'
}

@test "snapshot: the newest of a name or one by number, cut exactly, and never part of the history" {
	make_history
	[ "$(stacks store --snapshot stall --last 600ms)" = 'app;main;late 2 other;main 1' ]
	[ "$(stacks store --snapshot stall --until '2026-03-01 00:00:09.4')" = 'app;main;early 2' ]
	[ "$(stacks store --snapshot 1)" = 'app;main;old 1' ]
	[ "$(field .samples store)" = 5 ]
	run -1 carom report store --snapshot stal
	contains "$output" "no snapshot 'stal'" 'can be: stall'
}

@test "snapshot: the second side of a diff keeps it, unless that has a period of its own" {
	make_history
	after() {
		carom diff store --snapshot stall --process other --vs --process app "$@" --format json |
			jq -r '[.rows[] | select(.after_samples > 0) | .after_samples] | add'
	}
	make_store more '@ start=10' 'app;main;late 100'
	[ "$(after more --last 1h)" = 100 ]
	carom merge more -o store --append
	[ "$(after)" = 4 ]
	[ "$(after --last 1h)" = 104 ]
}

@test "snapshot: copies keep them once, with only the selected processes" {
	make_history
	carom pack store -o app.carom --process app
	[ "$(stacks app.carom --snapshot stall --last 600ms)" = 'app;main;late 2' ]
	carom merge store -o all
	size=$(store_bytes all)
	carom merge store -o all --append
	[ "$(store_bytes all)" -lt $((size + 100)) ]
	[ "$(stacks all --snapshot 1)" = 'app;main;old 1' ]
	carom pack store -o one.carom --snapshot stall
	[ "$(stacks one.carom --last 500ms)" = 'app;main;late 1' ]
}

@test "snapshot: the daemon saves one on request, and it outlives kill -9" {
	watch_spin
	carom mark busy
	eventually daemon_status ".samples > $(daemon_status .samples) + 20"
	carom mark --end
	run -0 carom snapshot 'frame drop'
	contains "$output" 'saved the last' '--snapshot 1'
	contains "$(echo 'snapshot by-socket' | socat -t 30 - "UNIX-CONNECT:$CAROM_SOCKET")" ok 'number 2'
	kill -9 "$daemon"
	snapshots 'map(.name) == ["frame drop", "by-socket"]'
	contains "$(carom timeline store)" 'Snapshots' 'frame drop'
	[ "$(stacks store --snapshot by-socket --phase busy)" = "$(stacks store --phase busy)" ]
	contains "$(stacks store --snapshot 1)" ';main;spin'
	run -2 carom snapshot 12
	run -2 carom snapshot
}

@test "snapshot: a flood of requests is refused, and so is one that is turned off" {
	watch_spin
	for number in $(seq 10); do carom snapshot "n$number"; done
	run -1 carom snapshot more
	contains "$output" 'one a minute'
	stop_daemon
	watch_spin '[snapshots]' 'length = none'
	run -1 carom snapshot more
	contains "$output" 'snapshots are off'
}

@test "snapshot: low memory triggers one, for as long as it lasts" {
	watch_spin '[snapshots]' 'on_low_memory = 100000G' 'pause = 1s'
	eventually daemon_status '.uptime_seconds > 3'
	eventually grep -q 'shows that moment' log
	snapshots 'length == 1 and .[0].name == "memory" and (.[0].cause | test("available"))'
}

@test "snapshot: a load above the limit triggers one" {
	watch_spin '[snapshots]' 'on_load = 1%'
	eventually grep -q 'shows that moment' log
	snapshots '.[0].name == "load" and (.[0].cause | test("the load rose to [0-9]+%"))'
}

@test "snapshot: wrong settings name their line" {
	for setting in 'length = 1h' 'share = 80%' 'on_load = 400%' 'on_low_memory = 32' 'on_wait = 200' 'pause = 0'; do
		printf '[snapshots]\n%s\n' "$setting" >conf
		run -1 "$CAROMD" --config conf --check
		contains "$output" conf:2 "${setting%% *}"
	done
	printf '[snapshots]\non_wait = 200ms\n' >conf
	run -1 "$CAROMD" --config conf --check
	contains "$output" 'on_wait can never fire' '[waits]'
}

@test "snapshot: the trigger on failed units is refused where libsystemd cannot be loaded" {
	printf '[snapshots]\non_failed_units = hmi\n' >conf
	"$CAROMD" --config conf --check
	touch libsystemd.so.0
	run -1 env LD_LIBRARY_PATH="$PWD" "$CAROMD" --config conf --check
	contains "$output" conf:2 'needs libsystemd.so.0'
}

@test "trace: a recording is cut exactly, across its intervals" {
	record_some store "$PROGRAMS/spin" --trace --interval 100ms
	read -r start end < <(field '"\(.start) \(.end)"' store)
	middle=$(awk "BEGIN { printf \"%.3f\", ($start + $end) / 2 }")
	[ $(($(field .samples store --until "@$middle") + $(field .samples store --since "@$middle"))) = \
		"$(field .samples store)" ]
}

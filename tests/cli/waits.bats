#!/usr/bin/env bats
# Waits on the host. The board, whose time is its own, has the strictest checks: tests/board/waits.bats.
# shellcheck disable=SC2154,SC2016 # the helpers set $pid, and jq has variables too

load ../helpers
load stores
load ../waits
load ../screen

setup_file() {
	need_packages jq
	PROGRAMS=$(waiters)
	export PROGRAMS STORE=$BATS_FILE_TMPDIR/store ANSWERS=$BATS_FILE_TMPDIR/answers
	carom record --waits -o "$STORE" -- "$PROGRAMS/waiters" "$BATS_FILE_TMPDIR/disk" 40 >"$ANSWERS"
}

teardown() {
	screen_close
	end_background
	[ -z "${PUBLIC:-}" ] || rm -r "$PUBLIC"
}

has_threads() { [ "$(grep -l '^State:.S' /proc/"$1"/task/*/status | wc -l)" -eq "$2" ]; }

@test "waits: sleeps, pipes, conditions, mutexes and preemption read as the program measured them" {
	needs_root
	check_answers "$ANSWERS" 'short_nap long_nap read_pipe await_change read_model compete' "$STORE"
	holds "$(seconds_in compete preempted "$STORE") > 20 * $(seconds_in compete wait "$STORE")"
	has '.rows[] | select(.name == "read_model") | .waits == 4 and .longest_seconds >= 0.2' --event wait "$STORE"
	carom report --event wait --format folded "$STORE" >stacks
	holds "$(share ';consumer;read_pipe;.*pipe_read' stacks read_pipe) > 99"
}

@test "waits: an ordinary user gets them too, by looks" {
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ] || skip "kernel.perf_event_paranoid is above 2"
	enter_public_folder "$PROGRAMS"/waiters{,-O0}
	for program in waiters waiters-O0; do
		as_user ./carom record --waits -- "./$program" disk >answers
		check_answers answers 'read_pipe await_change read_model'
		holds "$(seconds_in long_nap wait) > $(seconds_in short_nap wait) && $(seconds_in short_nap wait) > 0.1"
		has '.holders[0] | [.waiter, .thread, .function] == ["read_model", "holder", "wait_for_device"]' --event wait
	done
}

@test "waits: a thread's wall time is its lifetime, in each interval of a wait that began before" {
	background "$PROGRAMS/waiters" deadlock
	eventually has_threads "$pid" 3
	carom record --waits --interval 500ms --duration 1.5s -p "$pid"
	has '.seconds as $all | .rows | length == 3 and all(.self_seconds / $all | . > 0.95 and . < 1.05)' --event wall --by tid
	has '.seconds as $all | .rows[0] | .name == "take_both" and (.self_seconds / $all | . > 1.9 and . < 2.1)' \
		--event wait --last 400ms
	has '.waits == 3' --event wait
	has '.holders | map(.thread) | sort == ["left", "right"]' --event wait
	has '.rows[] | select(.name == "rival") | .self_seconds > 0.78' --event wall --by thread "$STORE"
}

@test "waits: the program's own function leads, and threads that only sleep are left out" {
	run -0 carom report --event wait "$STORE"
	contains "$output" Time Waits Longest 'only slept (' 'read_model, held by holder in wait_for_device'
	lacks "$output" schedule
	# On a busy machine, a few of the 40 may be held up as they start.
	holds "$(sed -n 's/.*left out \([0-9]*\) threads.*/\1/p' <<<"$output") > 20"
	contains "$(carom report --event wait --all-threads "$STORE" | sed -n 5p)" sleeper
	carom record --waits -- "$PROGRAMS/waiters-static" disk >/dev/null
	has '.rows[] | select(.name == "read_model").self_seconds > 0.5' --event wait
	run -0 carom report "$STORE"
	contains "$output" 'samples of ' '--event wait shows them'
	lacks "$output" Longest
}

@test "waits: a thread that sleeps in one place is left out, and one that also waits elsewhere is not" {
	make_store store '@ seconds=10' '+10000 7 wait 10000 idler;main;doze' '+10000 8 wait 10000 idler;main;doze' \
		'+30 9 wait 30 ui;main;lock' '+10000 9 wait 9970 ui;main;await_input'
	run -0 --separate-stderr carom report --event wait store
	contains "$stderr" 'left out 2 threads'
	contains "$output" await_input lock
	lacks "$output" doze
	contains "$(carom report --event wait --all-threads store)" doze
}

@test "waits: a thread with no user code is shown in the kernel function that called the scheduler" {
	make_store store '@ seconds=1' \
		'+300 7 wait 300 kworker;k:kthread;k:flush;k:io_schedule_timeout;k:schedule_timeout;k:schedule;k:__schedule' \
		'+400 8 wait 200 ui;main;draw;k:sys_read;k:pipe_read;k:schedule'
	has '[.rows[] | select(.self_seconds > 0).name] == ["flush", "draw"]' --event wait --all-threads store
}

@test "waits: --longer-than keeps only long ones, and misuse is named" {
	has '.event == "wait" and any(.rows[]; .name == "read_model" and .waits == 4)' --longer-than 200ms "$STORE"
	has 'all(.rows[]; .name != "short_nap")' --longer-than 200ms "$STORE"
	has '.rows == [] and .holders == []' --longer-than 1h "$STORE"
	run -2 carom report --longer-than 1s --event cycles "$STORE"
	run -2 carom report --longer-than 50 "$STORE"
	contains "$output" 'needs a unit'
	run -2 carom record --waits -a
	carom record -- true
	for view in report 'flame -o page.html' 'export -o waits.pb.gz'; do
		# shellcheck disable=SC2086 # a command and its option
		run -1 carom $view --event wait
		contains "$output" 'record --waits'
	done
}

@test "waits: callers are not listed above the holders, and no command ignores --longer-than" {
	make_trace trace
	run -0 carom report trace --event wait
	contains "$output" lock '--all shows them'
	lacks "$output" main
	contains "$(carom report trace --event wait --sort total)" main
	run -0 carom report trace --event woken
	contains "$output" 'no waker was recorded' tracefs
	for command in timeline 'pack -o out' 'merge -o out' 'counters -o out' "pgo --binary $CAROM -o out"; do
		# shellcheck disable=SC2086 # a command and its options
		run -2 carom $command trace --longer-than 50ms
		contains "$output" --longer-than
	done
}

@test "waits: tree, callers, flame, annotate, diff and export show seconds" {
	carom report --event wait --tree "$STORE" | grep -E ' m?s +4 +[0-9.]+ m?s .* read_model$'
	carom report --event wait --callers read_model "$STORE" | grep -E ' m?s +4 .* reader$'
	contains "$(carom report --event wait --format csv "$STORE")" ,waits,longest
	carom flame --event wait --format svg -o - "$STORE" | grep -E '%, [0-9.]+ m?s<'
	carom annotate read_model --event wait "$STORE" | grep -E '%.* m?s .*pthread_mutex_lock\(&model\)'
	carom annotate read_model --event wait --format json "$STORE" | jq -e '.functions[0].seconds > 0.8'
	carom diff "$STORE" --event wait --vs "$STORE" --longer-than 200ms --normalize none --format json |
		jq -e '.rows[] | select(.name == "short_nap") | .before_seconds > 0.2 and .after_seconds == 0 and (.noise | not)'
	carom export --event wall -o - "$STORE" | gunzip | grep -a nanoseconds
}

@test "waits: in top, w turns to them" {
	need_packages tmux ncurses-base
	screen_open 110 30
	type_line "$CAROM top $STORE"
	see compete
	press w
	see read_model
	see ' Time '
	press w w w
	see Samples
}

@test "waits: the waker is named where the kernel has tracepoints, and a timer is nobody's fault" {
	needs_root
	unshare --mount mount -t tracefs none /sys/kernel/tracing || skip "tracefs cannot be mounted"
	# So that each timer breaks into a program that could be blamed.
	cpu=$(awk '{ print $39 }' /proc/self/stat)
	background taskset -c "$cpu" sh -c 'while :; do :; done'
	unshare --mount sh -ec 'mount -t tracefs none /sys/kernel/tracing; exec "$@"' - \
		"$CAROM" record --waits -- taskset -c "$cpu" "$PROGRAMS/waiters" disk
	field '.wakers[] | "\(.waiter): \(.thread)"' --event wait >wakers
	contains "$(cat wakers)" 'read_pipe: producer' 'read_model: holder'
	has '[.wakers[] | select(.waiter == "long_nap")] | .[0].thread == "an interrupt" and .[0].waits > 100 and .[0].seconds > 0.9 * (map(.seconds) | add)' --event wait
}

@test "waits: the service looks at long waits of the processes that it is told of, and no others" {
	mkfifo fifo
	background sh -c "cat fifo; '$PROGRAMS/waiters-O0' other >/dev/null & '$PROGRAMS/waiters' disk; wait" >answers
	shell=$pid
	start_daemon "$shell" '[waits]' 'processes = waiters'
	: >fifo
	wait "$shell"
	stop_daemon
	has '.holders[0] | [.waiter, .thread, .function] == ["read_model", "holder", "wait_for_device"]' --event wait store
	has '.rows | map(.name) == ["waiters"]' --event wait --by process store
	has 'any(.rows[]; .name == "[short waits]")' --event wait store
}

@test "stacks: each thread of a hung program, and its deadlock" {
	background "$PROGRAMS/waiters-stripped" deadlock
	eventually has_threads "$pid" 3
	eventually sh -c "'$CAROM' stacks $pid | grep -q Deadlock"
	run -0 carom stacks "$pid" --debug-dir "$PROGRAMS/waiters"
	contains "$output" 'waiting in take_both for a mutex held by left' 'waiting in take_both for a mutex held by right' waiters.c:
	carom stacks "$pid" --format json | jq -e '(.deadlocks | map(length)) == [2] and
		(.threads | all(.state == "waiting" and (.frames | length > 3) and all(.frames[]; .function != "[cut]")))'
	run -2 carom stacks waiters
	run -1 carom stacks 4194303
	needs_root
	enter_public_folder
	run -1 as_user ./carom stacks "$pid"
	contains "$output" 'not permitted'
}

#!/usr/bin/env bats
# Waits on the board, whose kernel has no tracepoints. The programs are stripped.

load board
load ../waits

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	PROGRAMS=$(waiters arm-linux-gnueabihf-)
	export PROGRAMS
	mkdir -p root/usr/bin root/etc/carom
	for name in waiters stutter switcher; do cp "$PROGRAMS/$name-stripped" "root/usr/bin/$name"; done
	printf '%s\n' '[waits]' 'processes = stutter, switcher' '[snapshots]' 'on_wait = 200ms' >root/etc/carom/caromd.conf
	truncate -s 16M card
	on_board --card card <<-'END'
		[ ! -e /sys/kernel/tracing/events ]
		cd /out
		carom record --waits -o root -- waiters /dev/mmcblk0 >root.answers
		echo 2 >/proc/sys/kernel/perf_event_paranoid
		echo 'user:x:1000:1000::/:/bin/sh' >>/etc/passwd
		chmod 777 /out /dev/mmcblk0
		su user -c 'carom record --waits -o user -- waiters /dev/mmcblk0' >user.answers

		caromd --store service 2>log &
		daemon=$!
		until_ready
		waiters deadlock &
		stutter 4 >stutter.answer
		carom stacks $! --format json >stacks.json
		kill $!
		carom mark storm
		taskset 2 switcher 15000
		sleep 1
		kill $daemon && wait $daemon
	END
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

names() { echo --sysroot "$(board_libraries)" --debug-dir "$PROGRAMS"; }

# shellcheck disable=SC2046 # options
@test "board: waits with known answers read within 5% and 3 points, for root and for an ordinary user" {
	for who in root user; do
		check_answers "out/$who.answers" 'short_nap long_nap read_pipe await_change read_model save_to_disk compete' \
			"out/$who" $(names)
		has '.holders[0] | [.waiter, .thread, .function] == ["read_model", "holder", "wait_for_device"]' \
			--event wait "out/$who" $(names)
		has '.wakers == []' --event wait "out/$who"
		has '.rows[] | select(.name == "rival") | .self_seconds > 0.78 and .self_seconds < 0.84' \
			--event wall --by thread "out/$who"
		near "$(seconds_in producer wait "out/$who" $(names))" 0.96 0.01
	done
	carom report --event wait --format folded out/root $(names) >stacks
	holds "$(share ';consumer;read_pipe;.*pipe_read' stacks read_pipe) > 99 && $(share '\[cut]' stacks) < 1"
}

# shellcheck disable=SC2046 # options
@test "board: the service's history has the stutter and who held the mutex, and so has its trigger's snapshot" {
	stall=$(awk '{ print $3 }' out/stutter.answer)
	for selector in '' '--snapshot 1'; do
		# shellcheck disable=SC2086 # an option and its value
		has ".holders | length == 1 and (.[0] | [.waiter, .thread, .function] == [\"read_model\", \"logger\", \"wait_for_eeprom\"]
			and (.seconds - $stall | fabs) < 0.005)" --longer-than 50ms out/service $selector $(names)
	done
	has '.rows | map(.name) | sort == ["stutter", "switcher"]' --event wait --by process out/service
}

@test "board: the service rests when switches are many, and says so" {
	has '.notes | any(test("too many to follow"))' --event wait --phase storm out/service
	has '.rows | all(.longest_seconds < 0.1)' --event wait --process switcher out/service
}

@test "board: stacks shows a stripped program's deadlock" {
	jq -e '(.deadlocks | map(length)) == [2] and (.threads | all(.frames | length > 4 and all(.function != "[cut]")))' out/stacks.json
}

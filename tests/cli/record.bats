#!/usr/bin/env bats
# carom record: what it covers, for whom, and what it refuses.
# shellcheck disable=SC2154 # bats sets $stderr

load ../helpers

setup_file() {
	PROGRAMS=$(workloads)
	export PROGRAMS
}

needs_paranoid_2() {
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -eq 2 ] || skip "needs perf_event_paranoid=2"
}

@test "record: a command is covered with its children, and nothing else is" {
	background "$PROGRAMS/02_qsort_chain" 60
	carom record -- sh -c "'$PROGRAMS/spin' 0.3; '$PROGRAMS/01_split' 0.3; true"
	has '[.rows[].name] | contains(["spin", "01_split"])' --by process
	has '[.rows[].name] - ["spin", "01_split", "sh"] == []' --by process
}

@test "record: a process that was there first is covered with its new children" {
	mkfifo go
	background sh -c "read -r line <go; '$PROGRAMS/spin' 0.4; true"
	target=$pid
	background "$CAROM" record -p "$target" 2>log
	eventually grep -q 'press Ctrl-C' log
	echo >go
	wait "$pid"
	holds "$(self spin) > 80"
}

@test "record: the mappings of a running process are read from /proc" {
	background "$PROGRAMS/spin" 60
	eventually grep -q libc "/proc/$pid/maps"
	carom record -p "$pid" --duration 500ms
	holds "$(self spin) > 80"
	kill -0 "$pid"
}

@test "record: the command's status, input and output are its own" {
	run -7 --separate-stderr "$CAROM" record -- sh -c 'cat; exit 7' <<<hello
	[ "$output" = hello ]
	[ "$(carom record -- nice)" = "$(nice)" ]
	# shellcheck disable=SC2016
	run -137 carom record -- sh -c 'kill -9 $$'
}

@test "record: a command that cannot run leaves the earlier store alone" {
	carom record -- "$PROGRAMS/spin" 0.1
	before=$(cksum carom.data/*)
	run -127 carom record -- ./missing
	contains "$output" ./missing 'No such file'
	[ "$(cksum carom.data/*)" = "$before" ]
	[ ! -e carom.data.old ]
}

@test "record: the previous store is kept as .old, or added to" {
	carom record -- "$PROGRAMS/spin" 0.2
	carom record -- "$PROGRAMS/01_split" 0.2
	has '[.rows[].name] == ["spin"]' carom.data.old --by process
	has '[.rows[].name] == ["01_split"]' --by process
	carom record --append -- "$PROGRAMS/spin" 0.2
	has '[.rows[].name] | sort == ["01_split", "spin"]' --by process
}

@test "record: a signal ends the recording in good order" {
	background "$PROGRAMS/spin" 60
	background "$CAROM" record -p "$pid" --interval 100ms 2>log
	eventually has '.samples > 0'
	kill -TERM "$pid"
	wait "$pid"
	run -0 carom report
	lacks "$output" interrupted
}

@test "record: --duration ends the command" {
	carom record --duration 300ms -- "$PROGRAMS/spin" 600
	has '.seconds >= 0.3 and .seconds < 60'
}

@test "record: kernel frames are named, on top of the user's" {
	needs_root
	carom record -- dd if=/dev/zero of=/dev/null bs=1M count=5000
	holds "$(self '[kernel]' --by object) > 50"
	carom report --format folded >stacks
	holds "$(share '^dd;.*;_*(libc_|GI___libc_)?read;.*;vfs_read' stacks) > 30"
}

@test "record: an ordinary user gets inherited events, and is told so" {
	needs_paranoid_2
	enter_public_folder "$PROGRAMS/spin"
	run -0 as_user ./carom record -- sh -c './spin 0.4; true'
	contains "$output" 'inherited by each task' 'time in the kernel is not sampled'
	holds "$(self spin) > 80"
	run -0 carom report
	contains "$output" 'inherited by each task'
}

@test "record: an ordinary user can attach to a process of their own" {
	needs_paranoid_2
	enter_public_folder "$PROGRAMS/spin"
	# shellcheck disable=SC2016
	as_user sh -c './spin 60 & ./carom record -p $! --duration 500ms; status=$?; kill $!; exit $status'
	holds "$(self spin) > 80"
}

@test "record: a refusal names the sysctl or the capability" {
	needs_root
	needs_paranoid_2
	enter_public_folder
	run -1 as_user ./carom record -a --duration 100ms
	contains "$output" 'whole system' kernel.perf_event_paranoid=0 CAP_PERFMON
	background sleep 60
	run -1 as_user ./carom record -p "$pid" --duration 100ms
	contains "$output" "another user's" CAP_PERFMON
	run -1 as_user ./carom record -e cpu-clock:k -- true
	contains "$output" kernel.perf_event_paranoid=1
	[ ! -e carom.data ]
}

@test "record: a misspelt event is named before the command starts" {
	run -1 carom record -e cpu-clock,cylces -- touch ran
	contains "$output" "'cylces'" 'carom events'
	[[ ! -e ran && ! -e carom.data ]]
}

@test "record: wrong usage exits with 2 and names the mistake" {
	while IFS='|' read -r arguments message; do
		# shellcheck disable=SC2086
		run -2 carom record $arguments
		contains "$output" "$message"
	done <<'END'
|say what to record
-F fast -- true|'fast'
-F 0 -- true|rate
-F 10 -c 10 -- true|not both
-a -p 1|not both
-p me|'me'
--duration 0 -- true|above zero
--stack-size 1M -- true|64
--colour -- true|--colour
-o|-o
END
	[ ! -e carom.data ]
}

@test "events: every listed event records" {
	carom events >list
	contains "$(cat list)" cpu-clock page-faults
	for name in $(awk '{ print $1 }' list | head -n 30); do
		carom record -e "$name" --no-stacks -- true
	done
}

@test "record: several events each have their own samples" {
	carom record -e 'CPU-clock, faults' -- "$PROGRAMS/07_exec_storm" 0.4
	has '.event == "cpu-clock" and .samples > 0'
	has '.event == "page-faults" and .samples > 0' --event page-faults
	run -1 carom report --event cs
	contains "$output" cpu-clock page-faults
}

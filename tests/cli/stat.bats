#!/usr/bin/env bats
# carom stat, with software events. tests/board/vitals.bats has the hardware's.
# shellcheck disable=SC2154 # the helpers set $pid

load ../helpers

setup_file() {
	export TOUCHER=$BATS_FILE_TMPDIR/toucher
	cc -O2 -pthread "$WORKLOADS/toucher.c" -o "$TOUCHER"
}

faults() { jq -er '.events | (.["page-faults"] // .["page-faults:u"]).count' "$1"; }

@test "a command's count includes its threads and children" {
	carom stat -e page-faults --format json -o none.json -- sh -c "$TOUCHER 0 && $TOUCHER 0" </dev/null
	carom stat -e page-faults --format json -o some.json -- sh -c "$TOUCHER 3000 && $TOUCHER 2000" </dev/null
	near "$(faults some.json) - $(faults none.json)" 5000 50
	jq -e '.cpu_seconds > 0 and .seconds > 0 and .ipc == null and .ddr == null' some.json
}

@test "-p counts the threads and descendants that are already there, from then on" {
	mkfifo go
	exec 5<>go
	background sh -c "$TOUCHER 4000 <go >ready; true" 5>&-
	eventually test -s ready
	target=$pid
	background "$CAROM" stat -e page-faults -p "$target" --format json >counts.json 2>log 5>&-
	# It sleeps once the events are on.
	eventually grep -q counting log
	eventually grep -q '^State:.S' "/proc/$pid/status"
	exec 5>&-
	wait "$pid"
	near "$(faults counts.json)" 4020 40
}

@test "a process that sleeps throughout counts zero" {
	background sleep 600
	eventually grep -q nanosleep "/proc/$pid/wchan"
	carom stat -p "$pid" -e page-faults --duration 100ms --format json >counts.json
	[ "$(faults counts.json)" = 0 ]
	jq -e '.cpu_seconds == 0 and .seconds >= 0.1' counts.json
}

@test "the text has the times and the usual events, and the exit status is the command's" {
	run -7 carom stat -- sh -c 'exit 7'
	contains "$output" elapsed 'CPU time' page-faults
	run -0 carom stat --duration 100ms -- sleep 600
	run -127 carom stat -- ./missing
	contains "$output" 'cannot run ./missing'
}

@test "counts are not lost with an output that cannot be written, and no program is replaced" {
	run -1 carom stat -o missing/counts -- true
	contains "$output" 'CPU time' missing/counts
	cp "$TOUCHER" program
	run -1 carom stat -o program -- true
	cmp "$TOUCHER" program
}

@test "mistakes are named, before the command runs" {
	run -2 carom stat
	contains "$output" 'say what to count'
	run -2 carom stat -a -p 1
	run -2 carom stat --duration 0 -- true
	run -1 carom stat -e cylces -- touch ran
	contains "$output" "unknown event 'cylces'"
	run -1 carom stat -e task-clock:u -- touch ran
	contains "$output" 'one mode alone'
	[ ! -e ran ]
}

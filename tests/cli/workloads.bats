#!/usr/bin/env bats
# Each program in tests/workloads gives the answer in its header, on this machine.

load ../helpers
load ../answers
load enough

setup_file() {
	PROGRAMS=$(workloads)
	export PROGRAMS
}

view() { carom report "$1.store" "${@:2}"; }

# record NAME [SAMPLES [RATE [RECORD_OPTION...]]]
record() { record_enough "$1.store" "${2:-600}" "${3:-2000}" "$PROGRAMS/$1" "${@:4}"; }

needs_per_cpu_events() {
	has_cpu_events || skip "per-CPU events need root or kernel.perf_event_paranoid=0"
}

@test "a known split reads 60/30/10 within 3 points" {
	record 01_split 10000
	near "$(self work_60 01_split.store)" 60 3
	near "$(self work_30 01_split.store)" 30 3
	near "$(self work_10 01_split.store)" 10 3
	answer_01 01_split
}

@test "callers are told apart through libc, however the program was linked or stripped" {
	for name in "${VARIANTS_OF_02[@]}"; do
		record "$name" 400
		answer_02 "$name"
	done
}

@test "a program with no symbols has whole stacks, and is named later by build ID" {
	record 02_stripped
	answer_02_stripped "$PROGRAMS"
}

@test "300 nested calls are all there" {
	record 03_deep_recursion
	answer_03
}

@test "frames beyond the snapshot are marked as cut, with the remedy" {
	record 04_big_frames 400 1000 --stack-size 64KiB
	mv 04_big_frames.store 04_big_frames.64k.store
	record 04_big_frames
	answer_04
}

@test "stacks pass through signal frames, and none is invented past an alternate stack" {
	record 05_signal_handler
	answer_05
}

@test "short threads are sampled in proportion, under the name they had" {
	needs_per_cpu_events
	record 06_threads 1500
	answer_06
}

@test "short processes are sampled in proportion" {
	needs_per_cpu_events
	record 07_exec_storm 1500
	answer_07
}

@test "tasks far shorter than a period are not missed" {
	needs_per_cpu_events
	cat >timed <<END
#!/bin/bash
TIMEFORMAT='%U + %S'
{ time "$PROGRAMS/07_exec_storm" "\$1"; } 2>cpu-time
END
	chmod +x timed
	record_enough storm.store 150 99 ./timed
	near "$(field .samples storm.store) / (99 * ($(cat cpu-time)))" 1 0.35
	holds "$(self child_work storm.store) > 0"
}

@test "a program that is replaced or deleted while it runs keeps its own names" {
	cp "$PROGRAMS/09_replaced_binary" app
	cp "$PROGRAMS/09_replaced_binary.v2" app.new
	carom record -o replaced.store --interval 100ms -- ./app 0.8 app.new
	answer_09 replaced
	cp "$PROGRAMS/09_replaced_binary" app
	carom record -o deleted.store -- ./app 0.8
	answer_09 deleted
}

@test "generated code is named from its map, also where an address is used twice" {
	record 10_jit_map 1500 1000 >maps
	xargs rm <maps
	answer_10
}

@test "time in the vDSO has its callers" {
	record 11_vdso
	answer_11
}

@test "a loop on a 1 ms clock does not lock to a 1 ms period" {
	record 12_phase_lock 1000 1000
	answer_12
}

@test "hostile function and thread names come back whole" {
	record 13_odd_names
	answer_13
}

@test "C++ overloads and templates are separate rows, with their inlined frames" {
	record 14_templates
	answer_14
}

@test "prologues, early exits and variable frames have exact stacks" {
	record 15_frame_shapes 1500
	answer_15
}

#!/usr/bin/env bats
# Each program in tests/workloads gives the answer in its header, as stripped Thumb-2 on the board.

load board
load ../answers

setup_file() {
	PROGRAMS=$(workloads arm-linux-gnueabihf-)
	export PROGRAMS
	cd "$BATS_FILE_TMPDIR" || return
	mkdir -p root/usr/bin
	# The board gets no symbols, no debug files and so no .debug_frame.
	for program in "$PROGRAMS"/[0-9]*; do
		[[ $program == *.debug ]] || arm-linux-gnueabihf-strip -o "root/usr/bin/${program##*/}" "$program"
	done
	# These must carry their names with them, as their files will be gone.
	put "$PROGRAMS"/09_*
	on_board <<END
cp /usr/bin/09_replaced_binary /tmp/replaced && cp /usr/bin/09_replaced_binary.v2 /tmp/new
cp /usr/bin/09_replaced_binary /tmp/deleted
cat >/tmp/all <<'ALL'
for name in 01_split ${VARIANTS_OF_02[*]} 02_stripped 04_big_frames \
	05_signal_handler 11_vdso 14_templates; do \$name 0.04; done
15_frame_shapes 0.25
/usr/bin/07_exec_storm 0.1
/tmp/replaced 0.08 /tmp/new
/tmp/deleted 0.08
ALL
carom record -o all.store -F 6000 -- sh -e /tmp/all
carom record -o 03_deep_recursion.store -F 2000 -- 03_deep_recursion 0.04
carom record -o 04_big_frames.64k.store -F 5000 --stack-size 64k -- 04_big_frames 0.04
carom record -o 06_threads.store -F 1000 -- 06_threads 0.1
carom record -o 10_jit_map.store -F 1000 -- 10_jit_map 0.5
carom record -o 12_phase_lock.store -F 1000 -- 12_phase_lock 0.5
carom record -o 13_odd_names.store -F 5000 -- 13_odd_names 0.06
END
}

# The host has the unstripped programs, except for those that must do without.
view() {
	local symbols=(--debug-dir "$PROGRAMS") store=("$BATS_FILE_TMPDIR/out/$1.store")
	# Most share a recording, since each start of the recorder is slow to emulate.
	[ -e "${store[0]}" ] || store=("$BATS_FILE_TMPDIR/out/all.store" --process "${1:0:15}")
	case $1 in
	02_stripped | replaced | deleted) symbols=() ;;
	02_minidebug | 13_odd_names) symbols=(--debug-dir "$PROGRAMS/$1") ;;
	esac
	carom report "${store[@]}" --sysroot "$BATS_FILE_TMPDIR/root" \
		--sysroot "$(board_libraries)" "${symbols[@]}" "${@:2}"
}

@test "board: a known split reads 60/30/10 from hardware cycles" {
	answer_01 01_split
	[ "$(view 01_split --format json | jq -r '.event + " " + .mode')" = "cycles hardware" ]
}

@test "board: callers are told apart through a stripped libc, however the program was linked" {
	for name in "${VARIANTS_OF_02[@]}"; do
		answer_02 "$name"
	done
}

@test "board: a program with no symbols has whole stacks, and is named later" { answer_02_stripped "$PROGRAMS"; }
@test "board: 300 nested calls are all there" { answer_03; }
@test "board: frames beyond the snapshot are marked as cut" { answer_04; }
@test "board: stacks pass through signal frames" { answer_05; }
@test "board: short threads are sampled in proportion" { answer_06; }
@test "board: short processes are sampled in proportion" { answer_07; }
@test "board: a replaced program keeps its own names" { answer_09 replaced; }
@test "board: a deleted program keeps its own names" { answer_09 deleted; }
@test "board: generated code is named from its map" { answer_10; }
@test "board: a loop on a 1 ms clock does not lock to a 1 ms period" { answer_12; }
@test "board: hostile names come back whole" { answer_13; }
@test "board: C++ names and inlined frames" { answer_14; }

@test "board: prologues, early exits and variable frames have exact stacks" {
	answer_15
	for caller in mostly_prologue variable_frame; do
		is_present "drive;$caller;tiny_leaf$END"
	done
}

@test "board: the clock is a system call, with kernel frames on top of the user's" {
	answer_11
	is_most 'read_clock;.*clock_gettime.*;_*ret_fast_syscall;sys_clock_gettime' 'read_clock.*sys_clock_gettime' 90
}

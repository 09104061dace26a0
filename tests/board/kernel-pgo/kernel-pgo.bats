#!/usr/bin/env bats
# ./dev board kernel-pgo: builds Linux four times with clang. Each test needs the one before it.

load ../board
# shellcheck source=boards/qemu/patched-tree.sh
. "$TOP/boards/qemu/patched-tree.sh"
# shellcheck source=boards/qemu/kernel.sh
. "$TOP/boards/qemu/kernel.sh"
# shellcheck source=boards/qemu/pgo-kernel.sh
. "$TOP/boards/qemu/pgo-kernel.sh"

ROUNDS=10000

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	"$ARM_CC" -O2 -Wall -Wextra -Werror -static "$BATS_TEST_DIRNAME/system-calls.c" -o system-calls
	put system-calls
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

# measure NAME KERNEL <<SCRIPT: the workload's instructions go to NAME.instructions; then SCRIPT runs.
measure() {
	cat <(echo "taskset 2 system-calls $ROUNDS >instructions") - | on_board --kernel "$2"
	lacks "$(cat out/dmesg.log)" WARNING
	cp out/instructions "$1.instructions"
	echo "# $1 kernel: $(cat out/instructions) instructions for $ROUNDS rounds" >&3
}

# show FUNCTION PROFILE: with single spaces.
show() { "llvm-profdata-$PGO_LLVM" show --function="$1" --counts --ic-targets "$2" | tr -s ' \t' ' '; }

@test "kernel: an instrumented one counts system calls and their indirect calls exactly" {
	linux=$(pgo_kernel GENERATE)
	measure instrumented "$linux" <<'END'
cp /sys/kernel/pgo/counters before
# Output would wake the reader of another pipe.
taskset 2 system-calls 12345 >/dev/null
cp /sys/kernel/pgo/counters after
carom counters --kernel --minus before -o phase.profraw
carom counters --kernel -o all.profraw 2>said
if su nobody -c 'carom counters --kernel -o /tmp/stolen' 2>refused; then exit 1; fi
END
	contains "$(show sys_getppid out/phase.profraw)" "counts: [12345]"
	contains "$(show vfs_read out/phase.profraw)" "read_zero, 12345 ]" "pipe_read, 12345 ]"
	lacks "$(cat out/said)" "ran out"
	contains "$(cat out/refused)" "takes root"

	carom counters --dump out/after --minus out/before --binary "$linux/vmlinux" -o copied.profraw
	contains "$(show sys_getppid copied.profraw)" "counts: [12345]"
	run -1 carom counters --dump out/after --binary system-calls -o other.profraw
	contains "$output" "another build"
	"llvm-profdata-$PGO_LLVM" merge copied.profraw -o counted.profdata
}

@test "kernel: a plain one is sampled, and carom pgo says what samples cannot see" {
	linux=$(pgo_kernel SAMPLE)
	measure plain "$linux" <<'END'
on_cpu 1 system-calls 1000000
carom record -o store -a -e cycles -c 30011 --duration 400ms
kill $!
if carom counters --kernel -o none 2>refused; then exit 1; fi
END
	contains "$(cat out/refused)" CONFIG_PGO_CLANG_GENERATE
	run -0 carom pgo out/store --binary "$linux/vmlinux" -o sampled.prof
	contains "$output" "interrupts off"
	grep -q '^vfs_read:' sampled.prof
}

@test "kernel: rebuilt with the counts, it boots and needs fewer instructions" {
	linux=$(pgo_kernel USE "$PWD/counted.profdata")
	measure counted "$linux" </dev/null
	holds "$(cat counted.instructions) < $(cat plain.instructions)"
}

@test "kernel: rebuilt with the samples, it boots and runs other code" {
	linux=$(pgo_kernel SAMPLE "$PWD/sampled.prof")
	measure sampled "$linux" </dev/null
	holds "($(cat sampled.instructions) / $(cat plain.instructions) - 1) ^ 2 > 0.001 ^ 2"
}

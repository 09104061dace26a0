#!/usr/bin/env bats
# Bare-metal firmware on the emulated board, linked with runtime/ and dumped by a debugger.

load board

FIRMWARE=$TOP/tests/board/firmware
IR=(-fprofile-generate -mllvm -pgo-instrument-entry -mllvm -do-counter-promotion=false)
COVERAGE=(-fprofile-instr-generate -fcoverage-mapping -mllvm -enable-value-profiling)

# compile ELF FLAGS...: with $CLANG, for $TARGET, and linked by $LINK.
compile() {
	local cc=("${CLANG:-clang-19}" "--target=${TARGET:-armv7a-none-eabi}" -mcpu=cortex-a9 -mthumb
		-mfloat-abi=soft -ffreestanding -fno-pic -O2 -g -Wall -Wextra -Werror -ffunction-sections)
	"${cc[@]}" "${@:2}" -c "$FIRMWARE/firmware.c" "$TOP/runtime/carom_profile.c"
	# shellcheck disable=SC2086 # a command line
	${LINK:-ld.lld-19 --build-id} --gc-sections -L "$TOP/runtime" -T "$FIRMWARE/firmware.ld" \
		"$BATS_FILE_TMPDIR/start.o" firmware.o carom_profile.o -o "$1"
}

# debug ELF QEMU_OPTIONS GDB_COMMAND...: "continue" runs one round.
debug() {
	local commands=() command
	for command in "${@:3}"; do commands+=(-ex "$command"); done
	timeout 600 gdb-multiarch -nx -batch "$1" -ex 'set remotetimeout 300' \
		-ex "target remote | exec $QEMU -M sabrelite -m 64 -nodefaults -nic none -display none $2 -S -gdb stdio -kernel $1" \
		-ex 'break rest' "${commands[@]}" -ex kill >"$1.log" 2>&1 3>&- || true
	grep -q 'Breakpoint 1, rest' "$1.log" || { cat "$1.log" && return 1; }
}

# find_range ELF: its one range, in $start, $end and $size.
find_range() {
	carom counters --ranges --binary "$1" >ranges
	[ "$(wc -l <ranges)" = 1 ]
	read -r start end size <ranges
}

# one_round ELF [QEMU_OPTIONS [GDB_COMMAND...]]: leaves the profile in ELF.raw, and messages in $output.
one_round() {
	find_range "$1"
	debug "$1" "${2:-}" continue "dump binary memory $1.dump $start $end" "${@:3}"
	run -0 carom counters --dump "$1.dump@$start" --binary "$1" -o "$1.raw"
}

# show FUNCTION PROFILE [VERSION]: with single spaces, and no file before a static function's name.
show() {
	"llvm-profdata-${3:-19}" show --function="$1" --counts --ic-targets --memop-sizes "$2" |
		sed -E 's/[^ ,]*firmware\.c[:;]//; s/[[:space:]]+/ /g'
}

setup_file() {
	need_packages clang-{14,19} llvm-{14,19} lld-19 gdb-multiarch binutils-arm-linux-gnueabihf
	QEMU=$(
		# shellcheck source=boards/qemu/patched-tree.sh
		. "$TOP/boards/qemu/patched-tree.sh"
		# shellcheck source=boards/qemu/emulator.sh
		. "$TOP/boards/qemu/emulator.sh"
		emulator
	)
	export QEMU start end size
	cd "$BATS_FILE_TMPDIR" || return
	arm-linux-gnueabihf-as -mcpu=cortex-a9 --noexecstack "$FIRMWARE/start.s" -o start.o
	compile ir "${IR[@]}"
	find_range ir
	debug ir '' continue "dump binary memory first $start $end" continue continue \
		"dump binary memory third $start $end" "dump binary memory ram 0x10800000 0x10810000" \
		"monitor xp /$((size / 4))xw $start"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR"/{ir,ir.log,first,third,ram} .
}

# refused ARGUMENT...: the command fails and writes nothing.
refused() {
	run -1 carom counters "$@" -o refused
	[ ! -e refused ]
}

@test "firmware: a dump gives exact counts, call targets and sizes, and clang uses them" {
	run -0 carom counters --dump "first@$start" --binary ir -o raw
	[ "${#lines[@]}" = 1 ]
	contains "$(show dispatch raw)" "counts: [1000]" "add, 600 ]" "twice, 300 ]" "negate, 100 ]"
	contains "$(show copy raw)" " 0, 1 ]" " 8, 1 ]" " 9, 2 ]" " 16, 1 ]" " 17, 1 ]" " 257, 1 ]" \
		" 512, 1 ]" " 513, 2 ]"
	llvm-profdata-19 merge raw -o profdata
	run -0 compile optimised -fprofile-use=profdata -Rpass=pgo-icall-prom -Wno-backend-plugin
	contains "$output" "Promote indirect call to add with count 600 out of 1000"
}

@test "firmware: llvm-cov shows the counts of lines" {
	compile covered "${COVERAGE[@]}"
	one_round covered
	contains "$(show dispatch covered.raw)" "Function count: 1000" "add, 600 ]" "negate, 100 ]"
	llvm-profdata-19 merge covered.raw -o profdata
	llvm-cov-19 show covered --instr-profile profdata >lines
	grep -E '\| +100\|.*one in ten' lines
	grep -E '\| +300\|.*result \*= 2' lines
	grep -E '\| +0\|.*ticks\+\+' lines
}

@test "firmware: clang 14 and GNU ld do as well, and a missing build ID is mentioned" {
	CLANG=clang-14 TARGET=armv7a-linux-gnueabi LINK=arm-linux-gnueabihf-ld compile old "${IR[@]}"
	one_round old
	contains "$output" "link with --build-id"
	contains "$(show dispatch old.raw 14)" "counts: [1000]" "add, 600 ]" "twice, 300 ]"
}

@test "firmware: two dumps subtract to a phase, in the right order only" {
	carom counters --dump "third@$start" --minus "first@$start" --binary ir -o raw
	contains "$(show dispatch raw)" "counts: [2000]" "add, 1200 ]" "twice, 600 ]" "negate, 200 ]"
	refused --dump "first@$start" --minus "third@$start" --binary ir
	contains "$output" "it is the later one"
	refused --dump "third@$start" --dump "first@$start" --binary ir
	contains "$output" "given twice" --minus
}

@test "firmware: pieces, a larger dump and a monitor's listing give the same profile" {
	carom counters --dump "third@$start" --binary ir -o expected
	head -c 1001 third >low@half
	tail -c +1002 third >high
	carom counters --dump "high@$(printf %X $((start + 1001)))" --dump "low@half@${start#0x}" \
		--binary ir -o pieces
	carom counters --dump ram@0x10800000 --binary ir -o larger
	carom counters --dump ir.log --binary ir -o monitor
	# As U-Boot's md.l prints, with a column of characters that looks like a word.
	od -An -v -tx4 third | awk -v at=$((start)) 'BEGIN { printf "\357\273\277" }
		{ printf "%08x:%s    0123456789abcdef\r\n", at + 16 * (NR - 1), $0 } END { print "=> " }' >serial
	carom counters --dump serial --binary ir -o bootloader
	for profile in pieces larger monitor bootloader; do cmp expected $profile; done

	sed -i '60s/ 0/ /' serial
	refused --dump serial --binary ir
	contains "$output" "$(printf 'lacks %#x to %#x' $((start + 59 * 16)) $((start + 60 * 16)))"
}

@test "firmware: a dump that is short, misplaced or of another build is refused" {
	head -c -1 first >short
	refused --dump "short@$start" --binary ir
	contains "$output" "is short" "to $end" --ranges
	refused --dump ram@0x107ffff0 --binary ir
	contains "$output" "its address is wrong"
	compile other "${IR[@]}" -DADDEND=2
	refused --dump "first@$start" --binary other
	contains "$output" "build ID" "another build"
	LINK=ld.lld-19 compile unmarked "${IR[@]}" -DSTUBS=3
	refused --dump ram@0x10800000 --binary unmarked
	contains "$output" "function records" "another build"
}

@test "firmware: mistakes on the command line are explained" {
	refused --dump first --binary ir
	contains "$output" FILE@ADDRESS
	refused --dump first@ram --binary ir
	contains "$output" "not a hexadecimal address"
	refused --dump "absent@$start" --binary ir
	contains "$output" absent "No such file"
	refused --dump "first@$start"
	contains "$output" --binary
	refused --dump "first@$start" --binary "$CAROM"
	contains "$output" -fprofile-generate
	printf CLANGPGO1234 >header
	refused --dump header
	contains "$output" "short or damaged"
	run -2 carom counters --minus "first@$start" -o out
	run -2 carom counters --kernel --dump "first@$start" -o out
	run -2 carom counters --ranges
}

@test "firmware: what the pool or a site cannot hold is counted and reported" {
	compile starved "${IR[@]}" -DSTUBS=300 -DCAROM_PROFILE_SPARE_NODES=20
	one_round starved
	[[ $output =~ pool\ of\ ([0-9]+)\ value\ nodes\ ran\ out,\ and\ ([0-9]+)\  ]]
	# 3 handlers, 8 classes of sizes and 300 stubs want a node each.
	[ $((BASH_REMATCH[1] + BASH_REMATCH[2])) = 311 ]
	contains "$(show dispatch starved.raw)" "add, 600 ]"

	compile crowded "${IR[@]}" -DSTUBS=300 -DCAROM_PROFILE_SPARE_NODES=400
	one_round crowded
	contains "$output" "45 calls were not counted by target"
	lacks "$output" "ran out"
}

@test "firmware: four cores and an interrupt share a call site and lose no target" {
	compile shared "${IR[@]}" -DCORES=4
	one_round shared '-smp 4 -icount shift=0,sleep=off,lockstep=7' 'printf "ticks %u\n", ticks'
	ticks=$(sed -n 's/^ticks //p' shared.log)
	holds "$ticks > 20"
	contains "$(show dispatch shared.raw)" "add, 2400 ]" "twice, 1200 ]" "negate, 400 ]" "tick, $ticks ]"
	# Clang's own counter is not atomic, so it shows that the cores did race.
	holds "$(show dispatch shared.raw | sed -n 's/.*Block counts: \[\([0-9]*\)\]/\1/p') < 4000"
}

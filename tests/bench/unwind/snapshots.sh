# shellcheck shell=bash
# Builds programs and takes snapshots of them under user-mode QEMU, once. Needs tools/common.sh
# and tools/debian.sh. The *_snapshots functions print a folder with `samples` and `maps`.

SNAPSHOT_COUNT=3000
BENCH=$TOP/tests/bench/unwind

arm_root() { armhf_root unwind libc6 libc6-dbg busybox libelf-dev libcmocka-dev libzstd-dev zlib1g-dev; }

# capture MACHINE ARGUMENTS...: run ./program until it has given enough snapshots. One instruction
# per translation block lets the timer's signal land on any instruction.
capture() {
	local root=/usr/aarch64-linux-gnu cc=aarch64-linux-gnu-gcc
	if [ "$1" = arm ]; then
		root=$(arm_root)
		cc=arm-linux-gnueabihf-gcc
	fi
	"$cc" -O2 -D_GNU_SOURCE -shared -fPIC "$BENCH/capture.c" -o capture.so
	"qemu-$1" -singlestep -L "$root" -E LD_PRELOAD=./capture.so \
		-E "CAPTURE_COUNT=$SNAPSHOT_COUNT" ./program "${@:2}"
	[ -s maps ] || die "the program ended before it gave $SNAPSHOT_COUNT snapshots"
}

capture_lua() {
	"$TOP/tests/workloads/lua.sh" program.debug "${@:2}" -g -Wl,--build-id
	if [ "$1" = arm ]; then
		arm-linux-gnueabihf-strip program.debug -o program
	else
		aarch64-linux-gnu-strip program.debug -o program
	fi
	capture "$1" "$TOP/tests/workloads/mix.lua" 1000 1
}

capture_busybox() {
	cp "$(arm_root)/bin/busybox" busybox
	ln -s busybox program
	QEMU_ARGV0=busybox capture arm awk -f "$BENCH/mix.awk"
}

# lua_snapshots MACHINE CC FLAGS...
lua_snapshots() { cached unwind-lua "$SNAPSHOT_COUNT $*" capture_lua "$@"; }

busybox_snapshots() { cached unwind-busybox "$SNAPSHOT_COUNT" capture_busybox; }

TOOL_FLAGS=(-O2 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I"$TOP/lib")
TOOL_SOURCES=("$TOP"/lib/base/{buffer,byte_source,error,file,partial_copy,reader,text,vec}.c
	"$TOP"/lib/elf/{compressed,elf_file}.c "$BENCH/recording.c")

# build_host_tool NAME: compile NAME.c, with libdw, into the current folder.
build_host_tool() {
	gcc "${TOOL_FLAGS[@]}" -DHAVE_CFI_UNWINDER "${TOOL_SOURCES[@]}" "$TOP"/lib/unwind/*.c \
		"$BENCH/reference.c" "$BENCH/$1.c" -ldw -lelf -lzstd -o "$1"
}

# build_arm_tool NAME: the same for the board, without libdw.
build_arm_tool() {
	local root file library=()
	root=$(arm_root)
	for file in "$TOP"/lib/unwind/*.c; do
		[[ ${file##*/} =~ ^(cfi|x86_64|aarch64)\.c$ ]] || library+=("$file")
	done
	arm-linux-gnueabihf-gcc "${TOOL_FLAGS[@]}" -idirafter "$root/usr/include" "${TOOL_SOURCES[@]}" \
		"${library[@]}" "$BENCH/$1.c" "$root"/usr/lib/arm-linux-gnueabihf/lib{elf,z,zstd}.a -o "$1"
}

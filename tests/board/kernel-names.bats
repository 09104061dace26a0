#!/usr/bin/env bats
# Kernel and module frames, recorded on the board and named on the host.

load board
load ../answers

# The board's kernel is built without -g. This compiles with it: spin.ko; two modules of the same
# shape with other names, of which one is also called spin; and fs/read_write.c, whose DWARF then goes
# into a copy of vmlinux, at the address of that code.
build_with_lines() {
	local tree=$1 vmlinux=$2 start section
	kbuild() { flock "$tree/.lock" make -C "$tree" ARCH=arm CROSS_COMPILE=arm-linux-gnueabihf- KCFLAGS=-g "$@"; }
	address_of() { echo "0x$(nm "$1" | sed -n 's/ T vfs_read$//p')"; }
	cp "$TOP/boards/qemu/module/spin.c" .
	sed s/spin_loop/twin_loop/ spin.c >twin.c
	echo '#include <../fs/read_write.c>' >lines.c
	printf 'obj-m := spin.o twin.o\nobj-y := lines.o\n' >Kbuild
	mkdir rebuilt
	sed s/spin_loop/next_loop/ spin.c >rebuilt/spin.c
	echo 'obj-m := spin.o' >rebuilt/Kbuild
	kbuild M="$PWD" modules
	kbuild M="$PWD" lines.o
	kbuild M="$PWD/rebuilt" modules
	start=$(printf %x $(($(address_of "$vmlinux") - $(address_of lines.o))))
	arm-linux-gnueabihf-ld -Ttext="$start" --unresolved-symbols=ignore-all --noinhibit-exec lines.o -o lines
	cp "$vmlinux" vmlinux
	for section in $(readelf -SW lines | grep -o '\.debug_[a-z_]*'); do
		arm-linux-gnueabihf-objcopy --dump-section "$section=contents" lines
		arm-linux-gnueabihf-objcopy --add-section "$section=contents" vmlinux
	done
}

print_kernel() { "$TOP/boards/qemu/run" --print "$1"; }

setup_file() {
	vmlinux=$(print_kernel vmlinux)
	KERNEL=$(built kernel-lines "$TOP/boards/qemu/module/spin.c" build_with_lines "$(print_kernel tree)" "$vmlinux")
	export KERNEL
	cd "$BATS_FILE_TMPDIR" || return
	mkdir -p root/usr/bin
	for name in spin twin rebuilt/spin; do
		arm-linux-gnueabihf-strip --strip-debug "$KERNEL/$name.ko" -o "root/${name%/*}.ko"
	done
	# shellcheck disable=SC2016 # for the board
	printf '#!/bin/sh\necho 40000000 >/sys/module/$1/parameters/irqs_on\n' >root/usr/bin/spin
	chmod +x root/usr/bin/spin
	on_board <<'END'
record() { carom record -o $1.store -F 4000 -- sh -ec "$2"; }
insmod /spin.ko
grep spin_loop /proc/kallsyms >address
record module 'spin spin'
record kernel 'dd if=/dev/zero of=/dev/null bs=1 count=250000'
record reloaded 'spin spin; usleep 60000; rmmod spin; insmod /rebuilt.ko
	spin spin; usleep 60000; rmmod spin; insmod /twin.ko; spin twin'
grep twin_loop /proc/kallsyms >twin-address
END
	mv out first
	cp -r first/module.store root/first.store
	on_board <<'END'
insmod /twin.ko
insmod /spin.ko
grep spin_loop /proc/kallsyms >address
grep twin_loop /proc/kallsyms >twin-address
carom record -o module.store -F 4000 -- spin spin
echo 2 >/proc/sys/kernel/kptr_restrict
carom record -o hidden.store -F 4000 -- spin spin
# This machine's own table would name both, and the first one wrongly.
echo 0 >/proc/sys/kernel/kptr_restrict
carom report /first.store --format folded >first.folded
carom report hidden.store --format folded >hidden.folded
END
	mv out second
}

view() { carom report "$BATS_FILE_TMPDIR/$1.store" --sysroot "$(board_libraries)" "${@:2}"; }

address() { cut -d' ' -f1 "$BATS_FILE_TMPDIR/$1"; }

top_line() { view "$@" --by line --format json | jq -r '.rows[0].name'; }

IN_MODULE='^spin;busybox.*;ret_fast_syscall;ksys_write;vfs_write;.*;spin_irqs_on;spin_loop'

@test "board: each boot names its module by its own addresses" {
	[ "$(address first/address)" != "$(address second/address)" ]
	for boot in first second; do
		stacks $boot/module
		is_most "$IN_MODULE" . 85
	done
	stacks first/module "$BATS_FILE_TMPDIR/second/module.store"
	is_most "$IN_MODULE" . 85
	is_absent twin
}

@test "board: the reporting machine's own table is never used, though it has names at those addresses" {
	[ "$(address first/address)" = "$(address second/twin-address)" ]
	cp "$BATS_FILE_TMPDIR/second/first.folded" stacks
	is_most ';spin_irqs_on;spin_loop' . 85
	is_absent twin
	cp "$BATS_FILE_TMPDIR/second/hidden.folded" stacks
	is_most ';\[kernel\]$' . 85
	is_absent 'vfs_|spin_loop'
}

@test "board: a module that takes the place of another, or of its earlier build, has its own names" {
	[ "$(address first/address)" = "$(address first/twin-address)" ]
	stacks first/reloaded
	for name in spin next twin; do
		is_share ";${name}_loop" 33.3 '(spin|next|twin)_loop'
	done
	is_absent '\[(spin|twin)]\+'
	lacks "$(cat messages)" 'records were lost'
}

@test "board: hidden addresses are unresolved kernel time, under the user's frames" {
	stacks second/hidden --vmlinux "$KERNEL/vmlinux"
	is_most '^spin;busybox.*;\[kernel\]$' . 85
	is_absent 'vfs_|spin_loop|\[kernel\];'
	contains "$(cat messages)" kptr_restrict
	run -0 carom diff "$BATS_FILE_TMPDIR"/second/{hidden,module}.store --vmlinux "$KERNEL/vmlinux" --fail-above 20
	contains "$output" 'before: [kernel] lacks names'
	lacks "$output" spin_loop
}

@test "board: a module's file gives lines" {
	line=spin.c:$(grep -n 'asm volatile' "$TOP/boards/qemu/module/spin.c" | cut -d: -f1)
	lacks "$(top_line first/module)" spin.c
	install -D "$KERNEL/spin.ko" root/lib/modules/6.1/extra/spin.ko
	contains "$(top_line first/module --sysroot root)" "$line"
	contains "$(top_line second/module --debug-dir "$KERNEL/spin.ko")" "$line"
}

@test "board: vmlinux gives lines and inlined calls, given by name or found in a sysroot" {
	lacks "$(view first/kernel --by line --all)" read_write.c
	contains "$(view first/kernel --by line --all --vmlinux "$KERNEL/vmlinux")" read_write.c:
	install -D "$KERNEL/vmlinux" root/boot/vmlinux-6.1
	stacks first/kernel --sysroot root
	is_present ';ksys_read;fdget_pos;__fdget_pos'
	is_absent ';ksys_read;(.*;)?(vfs|ksys)_write'
}

@test "board: the vmlinux of another build is refused, with both IDs" {
	run -0 view first/kernel --by line --vmlinux "$CAROM"
	contains "$output" "refused $CAROM" "$(readelf -n "$CAROM" | sed -n 's/.*Build ID: //p')" \
		"$(readelf -n "$KERNEL/vmlinux" | sed -n 's/.*Build ID: //p')"
}

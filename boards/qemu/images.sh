# shellcheck shell=bash
# The device tree and initramfs of one boot. Needs debian.sh.

# device_tree NAME KERNEL_FOLDER [FILE]: print the blob, with that file of kpatch/dts added.
device_tree() {
	printf '#include "%s"\n' "$TOP/boards/qemu/dts/$1.dts" ${3:+"$3"} |
		cpp -nostdinc -undef -D__DTS__ -x assembler-with-cpp -I "$2/dts" -I "$TOP/kpatch/dts" - | dtc -q -O dtb
}

busybox_root() { armhf_root busybox busybox-static; }

pack_names() { LC_ALL=C sort -z | cpio --quiet --null --reproducible -o -H newc -R 0:0; }

# Other dates take other instructions to unpack, and all that follows would run a little differently.
fix_dates() { find . -exec touch --no-dereference --date=2020-01-01T00:00Z {} +; }

# base_archive SCRIPT FOLDER: add the board's own files to FOLDER and print it as an archive.
base_archive() (
	busybox=$(busybox_root)/usr/bin/busybox
	umask 022
	install -D "$1" "$2/board/script"
	cd "$2" || exit
	mkdir -p dev etc mnt out proc root run sys tmp usr/{bin,lib,sbin} var
	ln -s usr/{bin,lib,sbin} .
	install "$busybox" usr/bin
	install "$TOP/boards/qemu/guest/init" .
	install "$TOP/boards/qemu/guest/run-script" board
	printf '%s\n' root:x:0:0::/root:/bin/sh nobody:x:65534:65534::/:/bin/sh >etc/passwd
	printf '%s\n' root:x:0: nogroup:x:65534: >etc/group
	fix_dates
	find . -mindepth 1 -print0 | pack_names
)

# overlay_archive FOLDER SCRATCH_FOLDER: print an archive for the kernel to unpack over the earlier ones.
# An entry for bin, lib or sbin itself would replace the link into /usr.
overlay_archive() (
	copy=$(mktemp -d -p "$2")
	cp -a "$1/." "$copy"
	cd "$copy" || exit
	fix_dates
	find . -mindepth 1 ! -path ./bin ! -path ./lib ! -path ./sbin -print0 | pack_names
)

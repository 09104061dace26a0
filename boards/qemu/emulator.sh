# shellcheck shell=bash
# Debian's QEMU with a Cortex-A9 PMU and lock-step cores. Needs debian.sh and patched-tree.sh.

QEMU_PATCHES=("$TOP"/boards/qemu/qemu-7.2-imx6-{pmu,soc}.patch)
QEMU_OPTIONS=(--target-list=arm-softmmu --enable-tcg --without-default-features
	--without-default-devices --with-devices-arm=imx6 --enable-fdt=system
	--disable-install-blobs --disable-debug-info --disable-werror --with-git-submodules=ignore)

configure_qemu() {
	local source
	source=$(debian_source qemu)
	cp -a "$source/." .
	set_patches "${QEMU_PATCHES[@]}"
	./configure "${QEMU_OPTIONS[@]}"
}

compile_qemu() {
	set_patches "${QEMU_PATCHES[@]}"
	nice ninja -C build -j"$(nproc)" qemu-system-arm
	cp build/qemu-system-arm "$1"
}

build_qemu() {
	local tree
	need_packages build-essential python3 meson ninja-build pkg-config libglib2.0-dev \
		libpixman-1-dev libfdt-dev zlib1g-dev
	tree=$(cached qemu-tree "${QEMU_OPTIONS[*]}" configure_qemu)
	in_tree "$tree" compile_qemu
}

# emulator: print the path of qemu-system-arm.
emulator() {
	local folder
	folder=$(cached qemu "${QEMU_OPTIONS[*]} $(cat "${QEMU_PATCHES[@]}")" build_qemu) &&
		echo "$folder/qemu-system-arm"
}

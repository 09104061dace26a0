# shellcheck shell=bash
# Debian's Linux for the emulated board. Needs common.sh and patched-tree.sh.

KERNEL_CONFIGS=("$TOP/kpatch/carom.cfg" "$TOP/boards/qemu/kernel.config")

# The fixed stamps make equal inputs give an equal kernel, and so equal measurements.
kernel_make() {
	nice make -j"$(nproc)" ARCH=arm CROSS_COMPILE=arm-linux-gnueabihf- \
		KBUILD_BUILD_TIMESTAMP=2024-01-01 KBUILD_BUILD_USER=carom KBUILD_BUILD_HOST=carom \
		KBUILD_BUILD_VERSION=1 "$@"
}

unpack_kernel() {
	tar -xf "/usr/src/linux-source-$1.tar.xz" --strip-components=1
}

# kernel_tree SERIES: print the folder in which all kernels of that series are built.
kernel_tree() {
	need_packages build-essential bc bison flex xz-utils gcc-arm-linux-gnueabihf \
		"linux-source-$1"
	cached "linux-$1-tree" "$(dpkg-query -W "linux-source-$1")" unpack_kernel "$1"
}

configure_kernel() {
	KCONFIG_CONFIG=.config.new kernel_make tinyconfig
	KCONFIG_CONFIG=.config.new scripts/kconfig/merge_config.sh -m .config.new \
		"${KERNEL_CONFIGS[@]}"
	KCONFIG_CONFIG=.config.new kernel_make olddefconfig
	replace_if_changed .config.new .config
}

# Decompressing would slow every boot. But QEMU loads at offset 0x10000 and a plain Image must
# start 0x8000 past a multiple of 2 MiB, so put an ARM branch and a gap in front.
pad_image() {
	printf '\xfe\xdf\x07\xea'
	head -c $((0x1f8000 - 4)) /dev/zero
	cat "$1"
}

# compile_kernel DESTINATION PATCH...
compile_kernel() {
	set_patches "${@:2}"
	configure_kernel
	kernel_make Image modules
	pad_image arch/arm/boot/Image >"$1/Image"
	cp vmlinux .config "$1"
	cp -r "$TOP/boards/qemu/module" "$1"
	kernel_make M="$1/module" modules
	mkdir "$1/dts"
	cp -rL include/dt-bindings "$1/dts"
	find arch/arm/boot/dts \( -name 'imx6q*.dtsi' -o -name 'imx6q*.h' \
		-o -name imx6q-sabrelite.dts \) -exec cp -t "$1/dts" {} +
}

# build_kernel SERIES PATCH...
build_kernel() {
	local tree
	tree=$(kernel_tree "$1")
	in_tree "$tree" compile_kernel "${@:2}"
}

# kernel SERIES[-stock]: print a folder with Image, vmlinux, module/ and the sources in dts/.
kernel() {
	local series=${1%-stock} patches=() inputs
	case $series in
	6.1) ;;
	6.12) patches=("$TOP/boards/qemu/linux-6.12-link-without-inet.patch") ;;
	*) die "no kernel $1; try 6.1, 6.1-stock or 6.12" ;;
	esac
	[ "$series" != "$1" ] || patches+=("$TOP/kpatch/$series"/*.patch)
	inputs=$(cat "${KERNEL_CONFIGS[@]}" "${patches[@]}" "$TOP"/boards/qemu/module/* \
		"$TOP/boards/qemu/kernel.sh")
	cached "linux-$1" "$inputs" build_kernel "$series" "${patches[@]}"
}

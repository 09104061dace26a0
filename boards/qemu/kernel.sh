# shellcheck shell=bash
# Debian's Linux for the emulated board. Needs common.sh, debian.sh and patched-tree.sh.
# A kernel's name is SERIES[-debug|-rt][-stock]. Those that differ only by -stock share a tree.

declare -gA KERNEL_SUITES=([5.10]=bullseye [6.1]=bookworm [6.12]=bookworm)

# The fixed stamps make equal inputs give an equal kernel, and so equal measurements.
kernel_make() {
	nice make -j"$(nproc)" ARCH=arm CROSS_COMPILE=arm-linux-gnueabihf- \
		KBUILD_BUILD_TIMESTAMP=2024-01-01 KBUILD_BUILD_USER=carom KBUILD_BUILD_HOST=carom \
		KBUILD_BUILD_VERSION=1 "$@"
}

# unpack_rt_kernel SUITE: only the source package has the PREEMPT_RT patches.
unpack_rt_kernel() {
	local name
	(cd .package && unpack_source linux "$1")
	find .package/source -mindepth 1 -maxdepth 1 -exec mv -t . {} +
	while read -r name; do
		patch -sp1 <"debian/patches-rt/$name"
	done < <(grep '^[^#]' debian/patches-rt/series)
}

# unpack_kernel SERIES[-FLAVOUR]
unpack_kernel() {
	local series=${1%%-*}
	mkdir .package
	if [[ $1 == *-rt ]]; then
		unpack_rt_kernel "${KERNEL_SUITES[$series]}"
	else
		(cd .package && unpack_package "${KERNEL_SUITES[$series]}" "linux-source-$series")
		tar -xf ".package/usr/src/linux-source-$series.tar.xz" --strip-components=1
	fi
	rm -r .package
	# 5.10 needs its memory to start at a multiple of 16 MiB, so it must know of pad_image's gap.
	[ "$series" != 5.10 ] || sed -i '/^textofs-y/s/0x00008000/0x00208000/' arch/arm/Makefile
	# Up to 6.1, "make tinyconfig" ignores KCONFIG_CONFIG in one place, and then keeps every option's
	# default. The default kernel is left so, like a product's; the others are to compile quickly.
	# shellcheck disable=SC2016 # make expands it
	[ "$1" = 6.1 ] || sed -i '/merge_config.sh/s/ -m .config / -m $(KCONFIG_CONFIG) /' scripts/kconfig/Makefile
}

# kernel_tree SERIES[-FLAVOUR]: print the folder in which those kernels are built.
kernel_tree() {
	need_packages build-essential dpkg-dev bc bison flex xz-utils gcc-arm-linux-gnueabihf
	cached "linux-$1-tree" "${KERNEL_SUITES[${1%%-*}]}" unpack_kernel "$1"
}

# kernel_options SERIES[-FLAVOUR]: print what is merged into "make tinyconfig".
kernel_options() {
	local folder=$TOP/boards/qemu
	cat "$TOP/kpatch/carom.cfg" "$folder/kernel.config"
	[[ $1 == 6.1 || $1 == 6.12 ]] || cat "$folder/small.config"
	[[ $1 != *-* ]] || cat "$folder/debug.config"
	[[ $1 != *-rt ]] || printf '%s\n' '# CONFIG_PREEMPT is not set' CONFIG_PREEMPT_RT=y
}

configure_kernel() {
	KCONFIG_CONFIG=.config.new kernel_make tinyconfig
	kernel_options "$1" >>.config.new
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

# copy_headers DESTINATION: what a module needs of this build, as in a headers package.
copy_headers() {
	mkdir "$1"
	cp -a --parents .config Makefile Module.symvers include scripts arch/arm/{Makefile,include} "$1"
}

# compile_kernel DESTINATION SERIES[-FLAVOUR] PATCH...
compile_kernel() {
	set_patches "${@:3}"
	configure_kernel "$2"
	kernel_make Image modules
	pad_image arch/arm/boot/Image >"$1/Image"
	cp vmlinux .config "$1"
	copy_headers "$1/headers"
	cp -r "$TOP/boards/qemu/module" "$1"
	kernel_make M="$1/module" modules
	mkdir "$1/dts"
	cp -rL include/dt-bindings "$1/dts"
	find arch/arm/boot/dts \( -name 'imx6q*.dtsi' -o -name 'imx6q*.h' \
		-o -name imx6q-sabrelite.dts \) -exec cp -t "$1/dts" {} +
}

# build_kernel SERIES[-FLAVOUR] PATCH...
build_kernel() {
	local tree
	tree=$(kernel_tree "$1")
	in_tree "$tree" compile_kernel "$@"
}

# kernel NAME: print a folder with Image, vmlinux, headers/, module/ and the sources in dts/.
kernel() {
	local base=${1%-stock} patches=() inputs
	case $base in
	5.10 | 6.1 | 6.1-debug | 6.1-rt) ;;
	6.12) patches=("$TOP/boards/qemu/linux-6.12-link-without-inet.patch") ;;
	*) die "no kernel $1; try 5.10, 6.1, 6.1-debug, 6.1-rt or 6.12, with or without -stock" ;;
	esac
	[ "$base" != "$1" ] || patches+=("$TOP"/kpatch/series/*.patch)
	inputs=$(
		kernel_options "$base" | grep CONFIG_
		cat "${patches[@]}" "$TOP"/boards/qemu/module/*
		declare -f kernel_make configure_kernel pad_image copy_headers compile_kernel
	)
	cached "linux-$1" "$inputs" build_kernel "$base" "${patches[@]}"
}

build_irq_module() {
	cp -L "$TOP"/kpatch/module/* .
	kernel_make KERNEL_SRC="$1/headers" KCFLAGS=-Werror
}

# irq_module KERNEL_FOLDER: print the path of kpatch/module, built for that kernel.
irq_module() {
	local folder
	folder=$(cached irq-module "$1 $(cat "$TOP"/kpatch/module/*)" build_irq_module "$1") &&
		echo "$folder/imx6_pmu.ko"
}

# shellcheck shell=bash
# Small kernels built by clang with kpatch/pgo-6.12. Needs common.sh, patched-tree.sh and kernel.sh.

PGO_LLVM=19
PGO_CONFIGS=("$TOP/kpatch/carom.cfg" "$TOP/boards/qemu/pgo-kernel.config")
PGO_PATCHES=("$TOP"/kpatch/6.12/*.patch "$TOP"/kpatch/pgo-6.12/*.patch)
# What the workload runs. Only these are compiled again for each kernel.
PGO_PATHS='drivers/char/mem.o fs/dcache.o fs/file.o fs/file_table.o fs/namei.o fs/open.o'
PGO_PATHS+=' fs/pipe.o fs/ramfs/ fs/read_write.o fs/stat.o kernel/sys.o lib/iov_iter.o'

pgo_make() { kernel_make LLVM=-$PGO_LLVM HOSTCC=gcc HOSTCFLAGS=-O0 "$@"; }

pgo_tree() {
	need_packages build-essential bc bison flex xz-utils {clang,lld,llvm}-$PGO_LLVM
	cached linux-6.12-pgo-tree "${KERNEL_SUITES[6.12]}" unpack_kernel 6.12
}

# configure_pgo_kernel STEP PROFILE
configure_pgo_kernel() {
	{
		cat "${PGO_CONFIGS[@]}"
		printf 'CONFIG_PGO_CLANG%s\n' =y "_$1=y" "_PATHS=\"$PGO_PATHS\"" "_PROFILE=\"$2\""
	} >.config.wanted
	KCONFIG_ALLCONFIG=.config.wanted pgo_make allnoconfig
	grep -qx "CONFIG_PGO_CLANG_$1=y" .config
}

# compile_pgo_kernel DESTINATION STEP PROFILE
compile_pgo_kernel() {
	set_patches "${PGO_PATCHES[@]}"
	replace_if_changed "$TOP/runtime/carom_profile.c" kernel/pgo/carom_profile.c
	configure_pgo_kernel "$2" "$3"
	pgo_make Image
	pad_image arch/arm/boot/Image >"$1/Image"
	cp vmlinux .config "$1"
	mkdir "$1/dts"
	cp -rL include/dt-bindings arch/arm/boot/dts/nxp/imx/imx6q*.{dtsi,h} \
		arch/arm/boot/dts/nxp/imx/imx6q-sabrelite.dts "$1/dts"
}

# pgo_kernel GENERATE|USE|SAMPLE [PROFILE]: print a folder for "boards/qemu/run --kernel".
pgo_kernel() {
	local tree inputs
	tree=$(pgo_tree)
	inputs=$(cat "${PGO_CONFIGS[@]}" "${PGO_PATCHES[@]}" "${@:2}" "$TOP/runtime/carom_profile.c" \
		"$TOP"/boards/qemu/{kernel,pgo-kernel}.sh | sha256sum)
	cached "linux-6.12-pgo-${1,,}" "$inputs" in_tree "$tree" compile_pgo_kernel "$1" "${2:-}"
}

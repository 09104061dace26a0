# shellcheck shell=bash
# The build trees: native, armhf, sanitized and for fuzzing. Needs common.sh and debian.sh.

LIBRARY_PACKAGES=(libelf-dev libdw-dev libiberty-dev libzstd-dev libpfm4-dev libinih-dev libjansson-dev liblzma-dev
	libmd-dev zlib1g-dev libncurses-dev libsystemd-dev libcmocka-dev)
# For a toolchain of our own making, which has no pkg-config files.
LIBRARIES_BY_NAME=(--without-{systemd,debuginfod,capstone,protobuf-c,curl}
	{CORE,DW,REPORT,CMOCKA}_CFLAGS=' ' CORE_LIBS='-lelf -lz -lzstd -linih' CMOCKA_LIBS=-lcmocka
	REPORT_LIBS='-ljansson -llzma -lmd -lz -lncursesw' DW_LIBS=' ')
SANITIZER_FLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'
# With no trace of the checkout's path, even in the build ID, the board's runs repeat anywhere,
# and checkouts can share their objects.
PATHLESS=-ffile-prefix-map=$TOP=.
BOARD_CFLAGS="-g -O2 $PATHLESS"

# make_tree FOLDER CONFIGURE_ARGUMENTS... -- TARGETS...
make_tree() {
	local folder=$TOP/$1 arguments=()
	shift
	while [ "$1" != -- ]; do
		arguments+=("$1")
		shift
	done
	[ "$TOP/Makefile.in" -nt "$TOP/Makefile.am" ] || autoreconf --install "$TOP" >&2
	mkdir -p "$folder"
	if [ ! -e "$folder/Makefile" ] || [ "$(cat "$folder/arguments" 2>/dev/null)" != "${arguments[*]}" ]; then
		(cd "$folder" && ../configure --quiet --enable-werror "${arguments[@]}") >&2
		# make does not see that flags have changed.
		make -s -C "$folder" clean >/dev/null
		echo "${arguments[*]}" >"$folder/arguments"
	fi
	flock "$folder" make -s -C "$folder" -j"$(nproc)" V=0 >/dev/null
	# Not in one make with "all", which starts a second make for the same libraries.
	[ $# -eq 1 ] || flock "$folder" make -s -C "$folder" -j"$(nproc)" V=0 "${@:2}" >/dev/null
}

# make_cached_tree: as make_tree, with ccache in front of the compiler that CC= names.
make_cached_tree() {
	need_packages ccache
	# The musl compiler is a script, whose date says nothing of the GCC behind it.
	CCACHE_DIR=$CACHE/ccache CCACHE_MAXSIZE=1G CCACHE_COMPILERCHECK='%compiler% --version' \
		make_tree "${@/#CC=/CC=ccache }"
}

need_build_packages() {
	need_packages build-essential autoconf automake pkg-config libdebuginfod-dev libcapstone-dev \
		libcurl4-openssl-dev libprotobuf-c-dev protobuf-c-compiler "${LIBRARY_PACKAGES[@]}"
}

build_native() {
	need_build_packages
	make_tree build -- tests/cli/programs/{check_starts,make_store} "$@"
}

build_sanitized() {
	need_build_packages
	make_cached_tree build-sanitized CC=gcc CFLAGS="$SANITIZER_FLAGS $PATHLESS" -- "$@"
}

build_fuzzers() {
	need_build_packages
	need_packages clang-14 libclang-rt-14-dev
	make_tree build-fuzz CC=clang-14 CFLAGS="$SANITIZER_FLAGS -fsanitize=fuzzer-no-link -w" -- \
		fuzzers LDFLAGS=-fsanitize=fuzzer
}

fuzz_targets() { basename -a -s .c "$TOP"/tests/fuzz/fuzz_*.c | cut -d_ -f2-; }

# Debian's armhf headers and libraries, as a sysroot.
armhf_sysroot() { armhf_root sysroot libc6-dev "libstdc++-$(gcc -dumpversion)-dev" "${LIBRARY_PACKAGES[@]}"; }

need_armhf_compilers() {
	need_packages gcc-arm-linux-gnueabihf g++-arm-linux-gnueabihf libc6-dev-armhf-cross
}

# armhf_variables SYSROOT: sets ARMHF_VARIABLES to what configure needs to build against it.
armhf_variables() {
	local libraries=$1/usr/lib/arm-linux-gnueabihf
	ARMHF_VARIABLES=(CC="arm-linux-gnueabihf-gcc --sysroot=$1"
		LDFLAGS="-L$libraries -Wl,-rpath-link=$libraries"
		PKG_CONFIG="env PKG_CONFIG_SYSROOT_DIR=$1 pkg-config"
		PKG_CONFIG_LIBDIR="$libraries/pkgconfig:$1/usr/share/pkgconfig")
}

build_armhf() {
	local root
	need_build_packages
	need_armhf_compilers
	root=$(armhf_sysroot)
	armhf_variables "$root"
	make_cached_tree build-armhf --host=arm-linux-gnueabihf --prefix=/usr --without-debuginfod \
		--without-curl --without-protobuf-c CFLAGS="$BOARD_CFLAGS" "${ARMHF_VARIABLES[@]}" -- "$@"
}

# Static programs for any ARMv7 image. They are also the musl build that the unit tests run on.
build_static() {
	# shellcheck source=tools/musl.sh
	. "$TOP/tools/musl.sh"
	need_build_packages
	musl_variables
	make_cached_tree build-static --host=arm-linux-gnueabihf --prefix=/usr CFLAGS="$BOARD_CFLAGS" \
		"${MUSL_VARIABLES[@]}" -- "$@"
}

# Unoptimized, as only the C library is in question. GCC then suspects every unfilled array.
build_old_glibc() {
	# shellcheck source=tools/old-glibc.sh
	. "$TOP/tools/old-glibc.sh"
	need_build_packages
	old_glibc_variables
	make_cached_tree build-old-glibc CFLAGS='-O0 -Wno-maybe-uninitialized' "${OLD_GLIBC_VARIABLES[@]}" -- "$@"
}

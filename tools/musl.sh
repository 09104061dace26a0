# shellcheck shell=bash
# An ARMv7 musl toolchain, with Carom's libraries built from Debian's sources as static archives.
# Needs common.sh and debian.sh.

MUSL_LIBRARIES=(elfutils libzstd libinih jansson xz-utils libmd zlib ncurses libiberty libpfm4 cmocka)
# Not every mirror has Debian 12's source of these.
declare -gA MUSL_SOURCE_SUITES=([libinih]=trixie)

# Debian's cross compiler, pointed at Debian's musl in place of glibc.
make_musl_compiler() {
	local package suite
	suite=$(own_suite)
	for package in musl musl-dev linux-libc-dev; do unpack_package "$suite" $package; done
	sed "s|/usr/|$PWD/usr/|g" usr/lib/arm-linux-musleabihf/musl-gcc.specs >specs
	printf '#!/bin/sh\nexec arm-linux-gnueabihf-gcc -specs %s -idirafter %s -idirafter %s -static -fno-pie -no-pie "$@"\n' \
		"$PWD/specs" "$PWD"/usr/include{,/arm-linux-gnueabihf} >cc
	chmod +x cc
}

# musl_compiler: print the folder of "cc".
musl_compiler() {
	need_packages build-essential gcc-arm-linux-gnueabihf
	cached musl-compiler "$(own_suite) $(declare -f make_musl_compiler)" make_musl_compiler
}

# Each musl_NAME runs in a copy of its source, and fills $PREFIX/include and $PREFIX/lib.

cross_configure() { ./configure --host=arm-linux-gnueabihf --prefix="$PREFIX" "$@"; }

# archive NAME SOURCE...: for a library that needs nothing of its own build system.
archive() {
	local source
	for source in "${@:2}"; do
		# shellcheck disable=SC2086 # words
		$CC $CFLAGS -c "$source" -o "${source%.c}.part.o"
	done
	find . -name '*.part.o' -exec "$AR" rcs "$PREFIX/lib/lib$1.a" {} +
}

# Only libelf, and libdw's headers: a static program cannot load libdw. What musl lacks is for the rest.
musl_elfutils() {
	local zlib
	zlib=$(musl_library zlib)
	cross_configure --disable-{debuginfod,libdebuginfod,nls,demangler,dependency-tracking} \
		--without-{bzlib,lzma,zstd} CPPFLAGS="-I$zlib/include" LDFLAGS="-L$zlib/lib" \
		ac_cv_search_{argp_parse,fts_close,_obstack_free}='none required'
	make -C libelf libelf.a CFLAGS="$CFLAGS -w"
	cp libelf/libelf.a "$PREFIX/lib"
	cp libelf/{libelf,gelf}.h libdw/dwarf.h "$PREFIX/include"
	install -D -m 644 -t "$PREFIX/include/elfutils" version.h libdw/libdw.h libdwfl/libdwfl.h \
		libdwelf/libdwelf.h
}

musl_libzstd() {
	CFLAGS+=' -O2' archive zstd lib/{common,compress,decompress}/*.c
	cp lib/zstd{,_errors}.h "$PREFIX/include"
}

musl_libinih() {
	archive inih ini.c
	cp ini.h "$PREFIX/include"
}

musl_jansson() {
	[ -e configure ] || autoreconf --install
	cross_configure --disable-shared
	make -C src install
}

musl_xz-utils() {
	cross_configure --disable-{shared,threads,nls,encoders,dependency-tracking}
	make -C src/liblzma install
}

musl_libmd() {
	cross_configure --disable-shared
	make -C src install
	make -C include install
}

musl_zlib() {
	./configure --static --prefix="$PREFIX"
	make libz.a
	cp libz.a "$PREFIX/lib"
	cp zlib.h zconf.h "$PREFIX/include"
}

# With a few terminals built in, for an image that has no terminfo.
musl_ncurses() {
	cross_configure --enable-widec --with-build-cc=gcc --disable-{db-install,stripping} \
		--without-{ada,cxx,debug,manpages,progs,tests} --includedir="$PREFIX/include" \
		--with-terminfo-dirs=/etc/terminfo:/lib/terminfo:/usr/share/terminfo \
		--with-default-terminfo-dir=/usr/share/terminfo \
		--with-fallbacks=linux,screen,screen-256color,tmux-256color,vt100,vt102,vt220,xterm,xterm-256color
	make -C include install
	make -C ncurses install
}

musl_libiberty() {
	CFLAGS+=' -Iinclude -DHAVE_STDLIB_H -DHAVE_STRING_H -DHAVE_ALLOCA_H -DHAVE_LIMITS_H' \
		archive iberty libiberty/{cp-demangle,rust-demangle,safe-ctype}.c
	install -D -m 644 -t "$PREFIX/include/libiberty" include/{demangle,libiberty,ansidecl}.h
}

musl_libpfm4() {
	make -C lib libpfm.a ARCH=arm CC="$CC" AR="$AR" DBG=-w OPTIM=-Os
	cp lib/libpfm.a "$PREFIX/lib"
	cp -r include/perfmon "$PREFIX/include"
}

# For the unit tests alone.
musl_cmocka() {
	CFLAGS+=" -Iinclude -w $(printf ' -DHAVE_%s' {SIGNAL,STRINGS,INTTYPES,MALLOC}_H SIGLONGJMP STRSIGNAL \
		GCC_THREAD_LOCAL_STORAGE)" archive cmocka src/cmocka.c
	cp include/cmocka.h "$PREFIX/include"
}

build_musl_library() {
	export PREFIX=$PWD CC=$2/cc AR=arm-linux-gnueabihf-ar RANLIB=arm-linux-gnueabihf-ranlib
	export CFLAGS='-Os -ffunction-sections -fdata-sections' MAKEFLAGS
	MAKEFLAGS=-j$(nproc)
	mkdir include lib
	cp -a "$(debian_source "$1" "${MUSL_SOURCE_SUITES[$1]:-bookworm}")" source
	(cd source && "musl_$1")
	dpkg-parsechangelog -l source/debian/changelog -S Version >version
	cp source/debian/copyright .
	rm -r source
}

# musl_library NAME: print its folder, which also has the files "version" and "copyright".
musl_library() {
	local compiler
	compiler=$(musl_compiler)
	cached "musl-$1" "$compiler $(declare -f "musl_$1")" build_musl_library "$1" "$compiler"
}

merge_musl_libraries() {
	local folder
	for folder; do cp -r "$folder"/{include,lib} .; done
}

# musl_variables: sets MUSL_VARIABLES to what configure needs.
musl_variables() {
	local name folders=() root
	need_packages autoconf automake libtool ncurses-bin
	for name in "${MUSL_LIBRARIES[@]}"; do folders+=("$(musl_library "$name")"); done
	root=$(cached musl-libraries "${folders[*]}" merge_musl_libraries "${folders[@]}")
	# shellcheck disable=SC2034 # for build.sh
	MUSL_VARIABLES=(CC="$(musl_compiler)/cc" CPPFLAGS="-isystem $root/include" LDFLAGS="-L$root/lib"
		"${LIBRARIES_BY_NAME[@]}" REPORT_CFLAGS="-isystem $root/include/ncursesw")
}

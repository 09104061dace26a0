# shellcheck shell=bash
# An x86-64 toolchain like an old SDK's: glibc 2.28 and old kernel headers, from conda-forge.
# Needs common.sh and build.sh.

# conda-forge's 4.18 is Red Hat's, which has what Linux added up to 5.12. Its 3.10 has none of that.
OLD_GLIBC_PACKAGES=(sysroot_linux-64=2.28 kernel-headers_linux-64=3.10)
OLD_GLIBC_ROOT=x86_64-conda-linux-gnu/sysroot

# The other libraries are Debian's archives and headers. Its own C library must stay out of sight.
make_old_glibc() {
	local package
	for package in "${OLD_GLIBC_PACKAGES[@]}"; do
		micromamba create --quiet --yes --no-deps --channel conda-forge --prefix "$PWD/part" "$package"
		cp -a part/x86_64-conda-linux-gnu .
		rm -r part
	done
	mkdir include lib
	dpkg-query --listfiles "${LIBRARY_PACKAGES[@]}" libbz2-dev >files
	sed -n 's|^/usr/include/\(.*\.h\)$|\1|p' files | (cd /usr/include && xargs cp -L --parents -t "$OLDPWD/include")
	grep '^/usr/lib/.*\.a$' files | xargs cp -L -t lib
	cp -L /usr/lib/x86_64-linux-gnu/libcmocka.so* lib
}

# old_glibc_variables: sets OLD_GLIBC_VARIABLES to what configure needs. The programs load that glibc.
old_glibc_variables() {
	local folder root
	need_packages libbz2-dev
	folder=$(cached old-glibc "${OLD_GLIBC_PACKAGES[*]} ${LIBRARY_PACKAGES[*]} $(declare -f make_old_glibc)" \
		make_old_glibc)
	root=$folder/$OLD_GLIBC_ROOT
	# shellcheck disable=SC2034 # for build.sh
	OLD_GLIBC_VARIABLES=(CC="gcc --sysroot=$root -B$root/usr/lib64" CPPFLAGS="-isystem $folder/include"
		LDFLAGS="-L$root/usr/lib64 -L$folder/lib -Wl,--dynamic-linker=$root/lib64/ld-linux-x86-64.so.2,--disable-new-dtags,-rpath=$root/lib64:$folder/lib"
		"${LIBRARIES_BY_NAME[@]}" DW_LIBS='-ldw -lelf -lz -llzma -lbz2'
		REPORT_LIBS='-ljansson -llzma -lmd -lz -lncursesw -ltinfo')
}

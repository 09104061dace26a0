# shellcheck shell=bash
# What the tests of installing share.
# shellcheck disable=SC2034 # the tests and their helpers use these variables

# shellcheck source=tests/cli/pgo.bash
. "$TOP/tests/cli/pgo.bash"

PACKAGES=$TOP/build-packages

# With the carom in $CAROM: record a program, report on it, and rebuild it with the profile.
main_job() {
	need_packages clang-14
	clang-14 "${CLANG_FLAGS[@]}" "$BRANCH" -o program
	record store 0.5 ./program 0.1
	[ "$(field '.rows[0].name' store)" = common ]
	carom pgo store --binary program -o out.prof
	holds "$(clang_common_share clang-14 out.prof) > 75"
}

# install_from FOLDER: as the README says, into ./prefix. The source is gone afterwards.
install_from() {
	local prefix=$PWD/prefix
	(cd "$1" && ./configure --prefix="$prefix" CFLAGS=-O0 && make -j"$(nproc)" && make install) >log 2>&1 ||
		{ tail -n 30 log && return 1; }
	rm -rf "$1"
	CAROM=$prefix/bin/carom
}

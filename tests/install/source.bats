#!/usr/bin/env bats
# Building and installing outside the checkout.

load ../helpers
load install

@test "install: make distcheck passes, and its tarball installs and runs the main job" {
	need_packages man-db
	"$TOP/configure" --quiet
	make -j"$(nproc)" distcheck DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0 >log 2>&1 || { tail -n 40 log && false; }
	mkdir job
	tar -xf carom-*.tar.gz -C job
	cd job
	install_from carom-*
	main_job
	carom export store -o profile.pb.gz
	prefix/bin/caromd --config prefix/share/doc/carom/daemon/caromd.conf --check
	contains "$(man -M prefix/share/man carom)" --gcc-version "$PWD/prefix/share/doc/carom/README.md"
	diff -r -x man "$TOP/docs" prefix/share/doc/carom/docs
}

@test "install: a clone from a git URL installs and runs the main job" {
	[ -e "$TOP/.git" ] || skip "this is not a git checkout"
	git clone --quiet "file://$TOP" carom
	autoreconf --install carom
	install_from carom
	main_job
}

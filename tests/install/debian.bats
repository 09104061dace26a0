#!/usr/bin/env bats
# The Debian packages: amd64 on a clean root, and armhf on the emulated board.

load ../board/board
load install

setup_file() { DEB_BUILD_OPTIONS=noopt "$TOP/dev" package; }

bootstrap() {
	local mirror
	# shellcheck disable=SC2016 # apt expands this field
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | sort -u | head -1)
	debootstrap --variant=minbase bookworm root "$mirror"
	cp /etc/hosts root/etc/
	apt-config dump Acquire >root/etc/apt/apt.conf.d/00host
}

# Writes ./inside, which runs a command on a copy of a minimal Debian. This folder is the same there.
make_clean_root() {
	need_packages debootstrap
	cp -a "$(built clean-root "" bootstrap)/root" "$BATS_FILE_TMPDIR/root"
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$BATS_FILE_TMPDIR/root/usr/sbin/policy-rc.d"
	install /dev/stdin inside <<-END
		#!/usr/bin/env -S unshare --mount sh -e
		root='$BATS_FILE_TMPDIR/root'
		mkdir -p "\$root$PWD"
		for folder in /dev /proc /sys '$PWD'; do mount --rbind "\$folder" "\$root\$folder"; done
		exec chroot "\$root" env --chdir='$PWD' "\$@"
	END
}

@test "debian: apt installs the amd64 packages on a clean root, and they run the main job" {
	unshare --mount true || skip "needs root, for a mount namespace"
	make_clean_root
	cp "$PACKAGES"/carom{,-daemon,-push}_*_amd64.deb "$PACKAGES"/carom-doc_*.deb .
	./inside apt-get -qq update
	./inside env DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends ./*.deb >log
	carom() { ./inside carom "$@"; }
	main_job
	carom export store -o profile.pb.gz
	./inside caromd --check
	./inside id carom
	[ "$(./inside find /etc/systemd/system -name 'carom*' -printf '%f')" = caromd.service ]
}

@test "debian: dpkg installs the armhf packages on the board, and the service's history makes a profile" {
	need_packages clang-14
	clang-14 --target=arm-linux-gnueabihf -march=armv7-a -mthumb "${CLANG_FLAGS[@]}" "$BRANCH" -o program
	mkdir -p root/{etc/systemd/system,usr/bin,var/lib/dpkg}
	cp "$PACKAGES"/carom{,-daemon}_*_armhf.deb root/
	arm-linux-gnueabihf-strip -o root/usr/bin/program program
	printf '%s\n' '[Unit]' Wants=systemd-journald.service >root/etc/systemd/system/test.target
	printf '%032d\n' 1 >root/etc/machine-id
	# This root was unpacked, not installed, so dpkg does not know that the libraries are there.
	cat >script <<'END'
set -e
until systemctl is-active -q test.target 2>/dev/null; do usleep 500000; done
/usr/bin/dpkg --force-depends --force-bad-path --install /*.deb
systemctl is-active caromd
program 2
systemctl stop caromd
cp -r /var/lib/carom store
END
	mapfile -t depends < <(depends_of root/*.deb)
	"$TOP/boards/qemu/run" --timeout 900 --get out --init /lib/systemd/systemd \
		--put "$(armhf_root packages dpkg init-system-helpers perl-base "${depends[@]}")" --put root \
		--append systemd.unit=test.target script
	mv out/store .
	[ "$(field .mode store)" = hardware ]
	[ "$(field '.rows[0].name' store --debug-dir program --process program)" = common ]
	carom pgo store --binary program -o out.prof
	holds "$(clang_common_share clang-14 out.prof) > 75"
}

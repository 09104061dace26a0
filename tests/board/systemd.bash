# shellcheck shell=bash
# Debian's systemd, as PID 1 of the board. Needs board.bash.

systemd_root() { armhf_root systemd systemd; }

# with_systemd [RUN_OPTION...] <<SCRIPT: "make install" into the board, and start the script when
# systemd has booted.
with_systemd() {
	flock "$TOP/build-armhf" make -s -C "$TOP/build-armhf" install DESTDIR="$PWD/root" >/dev/null
	mkdir -p root/etc/{carom,systemd/system/caromd.service.d}
	printf '%s\n' '[Unit]' 'Wants=systemd-journald.service systemd-sysusers.service' \
		'After=systemd-journald.service systemd-sysusers.service' >root/etc/systemd/system/test.target
	# With an ID this is no first boot, which would enable every unit.
	printf '%032d\n' 1 >root/etc/machine-id
	put_loops
	{
		cat <<'END'
until systemctl is-active -q test.target 2>/dev/null; do usleep 500000; done
trap 'journalctl -o cat -u caromd >journal' EXIT
show() { systemctl show -P "$1" caromd; }
END
		cat
	} | on_board --put "$(systemd_root)" --put root --init /lib/systemd/systemd \
		--append systemd.unit=test.target "$@" || { cat out/journal && return 1; }
	cat out/journal
}

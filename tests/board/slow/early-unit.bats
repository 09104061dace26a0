#!/usr/bin/env bats
# The unit from early in a boot to the next one. It boots systemd twice, and so is no part of .ci/run.

load ../board
load ../systemd

systemd_root() { armhf_root systemd-dbus systemd dbus; }

@test "board: the unit sees the boot before /var is mounted, a unit that fails, and a reset beside systemd-pstore" {
	make_card 32M
	units=root/etc/systemd/system
	mkdir -p $units/{test.target.wants,caromd.service.d} root/etc/carom
	ln -s /lib/systemd/system/{caromd,systemd-pstore,dbus}.service $units/test.target.wants
	cp "$TOP/daemon/caromd-realtime.conf" $units/caromd.service.d
	printf '%s\n' '[snapshots]' 'on_failed_units = crash*' 'pause = 1s' '[service]' 'realtime_priority = 80' \
		>root/etc/carom/caromd.conf
	# With no udev, systemd must not know that it is a device.
	ln -s /dev/mmcblk0 root/card
	printf '%s\n' '[Unit]' 'Wants=slow.service' 'After=slow.service' '[Mount]' 'What=/card' 'Where=/var' >$units/var.mount
	printf '%s\n' '[Unit]' 'DefaultDependencies=no' 'After=caromd.service' '[Service]' 'Type=oneshot' \
		'ExecStart=/usr/bin/loop2 0.2' >$units/slow.service
	printf '%s\n' '[Service]' 'ExecStart=/bin/false' >$units/crash.service
	printf '%s\n' '[Service]' 'ExecStart=/bin/false' 'Restart=always' 'RestartSec=100' >$units/crash-again.service
	with_systemd --ramoops --warm-reset --card card <<'END'
until_ready
if [ ! -e /var/was-here ]; then
	touch /var/was-here
	sleep 4
	for unit in crash crash-again; do
		systemctl start $unit
		sleep 3
	done
	sync
	loop1 0.3
	echo b >/proc/sysrq-trigger
fi
until [ -e /var/lib/systemd/pstore/pmsg-ramoops-0 ]; do usleep 100000; done
carom status --format json >status.json
grep -h CapPrm /proc/$(show MainPID)/task/*/status | sort | uniq -c >rights
systemctl stop caromd
cp -r /var/lib/carom store

# As if /var had been mounted between the unit's mkdir and its start.
rm -r /var/lib/carom
printf '%s\n' '[Service]' ExecStartPre= RestartSec=1 >/etc/systemd/system/caromd.service.d/race.conf
mkdir /etc/systemd/system/caromd-store.service.d
printf '%s\n' '[Unit]' After=caromd.service >/etc/systemd/system/caromd-store.service.d/race.conf
systemctl daemon-reload
systemctl start caromd
until [ $(show NRestarts) = 1 ]; do usleep 100000; done
until_ready
if touch /proc/$(show MainPID)/root/var/lib/other 2>refusal; then exit 1; fi
END
	contains "$(cat out/journal)" 'has come, but read-only'
	contains "$(cat out/refusal)" 'Read-only file system'
	contains "$(cat out/journal)" 'samples wait in memory'
	jq -e '.black_box_problem == "" and .realtime_priority == 80' out/status.json
	contains "$(xargs <out/rights)" '1 CapPrm: 0000000000800000' 'CapPrm: 0000004400000000'
	[ "$(carom timeline out/store --format json | jq -r '[.snapshots[].cause] | join("; ")')" = \
		'crash.service failed; crash-again.service failed; the end of a boot, kept by pstore' ]
	near "$(board_json .samples store --boot 0 --process loop2)" 20 3
	near "$(board_json .samples store --boot -1 --last 1s --process loop1)" 25 8
}

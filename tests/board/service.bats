#!/usr/bin/env bats
# caromd under Debian's systemd, as PID 1 of the board.

load board
load systemd

@test "board: the service starts unprivileged, names units, reloads and outlives its watchdog" {
	with_systemd <<'END'
printf '[Service]\nExecStart=/usr/bin/loop1 0.3\nType=oneshot\n' >/run/systemd/system/busy.service
printf '[Service]\nWatchdogSec=3\nRestartSec=1\n' >/etc/systemd/system/caromd.service.d/quick.conf
systemctl daemon-reload
systemctl start caromd
main=$(show MainPID)
show StatusText >ready
for process in $main $(pidof caromd-files); do grep -E '^(Uid|CapPrm|Seccomp):' /proc/$process/status; done >rights
id -u carom >user
stat -c '%a %U %G' /var/lib/carom /run/carom/control >modes
if touch /proc/$main/root/var/lib/other; then exit 1; fi
systemctl start busy

printf '[sampling]\nrate = 200\n[vitals]\nddr = yes\n' >/etc/carom/caromd.conf
systemctl reload caromd
# That only sends a signal.
until show StatusText | grep -q '200 Hz'; do usleep 100000; done
printf '[sampling]\nrate = quick\n' >/etc/carom/caromd.conf
if systemctl reload caromd; then exit 1; fi
sleep 10
carom status --format json >status.json
rm /etc/carom/caromd.conf
[ $(show MainPID) = $main ]
carom report --by unit --since 1h --format json >units.json

kill -STOP $main
sleep 10
[ $(show NRestarts) = 1 ]
systemctl is-active caromd
cp -r /var/lib/carom store

rm -r /var/lib/carom
sleep 25
carom status
carom report --by process >again
systemctl stop caromd
show Result >result
END
	contains "$(cat out/ready)" 'cycles at 100 Hz in hardware mode'
	[ "$(cat out/user)" -ne 0 ]
	[ "$(awk '{ printf "%s ", $2 }' out/rights)" = \
		"$(cat out/user) 0000004400000000 2 $(cat out/user) 0000010000080004 2 " ]
	[ "$(xargs <out/modes)" = '750 carom carom 660 carom carom' ]
	jq -e '.configured_rate == 200 and .lost == 0' out/status.json
	contains "$(cat out/journal)" caromd.conf:2 'Watchdog timeout'
	near "$(jq '.rows[] | select(.name == "busy.service").self' out/units.json)" 30 5
	board_json '.rows[0].name == "loop1"' store --unit busy
	carom timeline out/store --format json |
		jq -e '.boards[0].vitals | .available_bytes and .ddr_mb_per_second and any(.processes[]; .process == "systemd")'
	contains "$(cat out/again)" samples
	[ "$(cat out/result)" = success ]
}

@test "board: a service that may not sample never reports ready, and the drop-in cures level 3" {
	mkdir root
	sed -n '/^    \[Service\]$/,/^$/s/^    //p' "$TOP/docs/service.md" >root/paranoid.conf
	with_systemd <<'END'
drop_in() { cat >/etc/systemd/system/caromd.service.d/test.conf; systemctl daemon-reload; }
refused() { if systemctl start caromd; then exit 1; fi; systemctl stop caromd; journalctl -o cat -u caromd >$1; }
printf '[Service]\nSystemCallFilter=~perf_event_open\n' | drop_in
refused filtered
ls /var/lib/carom >stored
echo 3 >/proc/sys/kernel/perf_event_paranoid
drop_in </dev/null
refused paranoid
drop_in </paranoid.conf
systemctl start caromd
carom status --format json >status.json
END
	contains "$(cat out/filtered)" 'not permitted' SystemCallFilter= CAP_PERFMON perf_event_paranoid
	lacks "$(cat out/paranoid)" Started
	[ ! -s out/stored ]
	contains "$(cat out/paranoid)" 'perf_event_paranoid is 3' CAP_SYS_ADMIN
	jq -e '.mode == "hardware"' out/status.json
}

@test "board: at boot the service waits for the module and the sysctl that the manual sets up" {
	need_packages kmod
	kernel=${CAROM_BOARD_KERNEL:-6.1}-stock
	module=$("$TOP/boards/qemu/run" --kernel "$kernel" --print irq-module)
	release=$(modinfo -F vermagic "$module" | cut -d' ' -f1)
	install -D "$module" "root/usr/lib/modules/$release/imx6_pmu.ko"
	depmod -b root/usr "$release" 2>/dev/null
	units=root/etc/systemd/system
	mkdir -p root/etc/{modules-load,sysctl}.d $units/{test.target.wants,systemd-modules-load.service.d}
	echo imx6_pmu >root/etc/modules-load.d/imx6_pmu.conf
	echo kernel.perf_event_paranoid=2 >root/etc/sysctl.d/carom.conf
	ln -s /lib/systemd/system/{caromd,systemd-modules-load,systemd-sysctl}.service $units/test.target.wants
	printf '%s\n' '[Service]' 'ExecStartPre=/bin/sleep 2' >$units/systemd-modules-load.service.d/slow.conf
	with_systemd --kernel "$kernel" --append sysctl.kernel.perf_event_paranoid=3 <<'END'
until_ready
show NRestarts >restarts
carom status --format json >status.json
END
	[ "$(cat out/restarts)" = 0 ]
	jq -e '.mode == "hardware"' out/status.json
}

@test "board: while the service is down, views read the store that its settings name" {
	put_loops
	mkdir -p root/etc/carom
	printf '%s\r\n' '[ Store ]' 'Path = "/tmp/history"' >root/etc/carom/caromd.conf
	on_board <<'END'
caromd &
until_ready
loop0 0.3
kill $!
wait
carom report >report
END
	contains "$(cat out/report)" 'from /tmp/history' loop0
}

@test "the unit verifies, and has the security score that the manual gives" {
	need_packages systemd
	sed "s|/usr/local/bin/caromd|$CAROMD|; /^Documentation=/d" "$TOP/build/caromd.service" >caromd.service
	run -0 systemd-analyze verify ./caromd.service
	[ -z "$output" ]
	score=$(systemd-analyze security --offline=true ./caromd.service | grep -oP 'Overall.*: \K[0-9.]+')
	grep -F "scores it $score" "$TOP/docs/service.md" || { echo "the score is $score" && false; }
}

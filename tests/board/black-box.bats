#!/usr/bin/env bats
# The service beside real-time loops, and through resets. The cores are slow, as loops are costly.

load board

START=$(
	cat <<'END'
start() {
	printf '%b\n' "$2" >/tmp/caromd.conf
	caromd --config /tmp/caromd.conf --store $1 &
	daemon=$!
	until_ready
}
stop() { kill $daemon; wait $daemon; }
loops() { realtime 60 sh -c "for n in 0 1 2 3; do taskset \$((1 << n)) realtime 50 loop\$n $1 & done; wait"; }
END
)

# The board's copies are stripped, and ./debug has the names.
put_stripped_loops() {
	put_loops
	cp -r root/usr/bin debug
	arm-linux-gnueabihf-strip root/usr/bin/loop?
	put_realtime
}

# samples_of FUNCTION STORE REPORT_ARGUMENT...
samples_of() { board_json "[.rows[] | select(.name == \"$1\").self] | add // 0" "${@:2}" --debug-dir debug; }

timeline() { carom timeline out/store --format json 2>/dev/null | jq -er "$1"; }

@test "board: real-time loops on all cores are charged their time, with no priority of our own" {
	put_stripped_loops
	on_board --speed 50@0 <<END
$START
for mode in auto timer; do
	start /out/\$mode "[sampling]\nmode = \$mode"
	loops 3
	stop
done
END
	# Of each second, the kernel leaves them 95%.
	for mode in auto timer; do
		for n in 0 1 2 3; do
			samples=$(samples_of loop$n $mode)
			echo "# $mode: loop$n has $samples of about 285 samples" >&3
			near "$samples" 285 28
		done
	done
	contains "$(board_report out/auto 2>&1)" 'without callers'
}

@test "board: loops starve the watchdog's feeder, and the next boot names them; and other endings" {
	put_stripped_loops
	make_card 16M
	on_board --speed 200@0 --ramoops --warm-reset --card card --append 'imx2_wdt.timeout=2 printk.devkmsg=on' <<END
$START
mount /dev/mmcblk0 /mnt
mount -t pstore pstore /sys/fs/pstore
echo >>/mnt/boots
sync
boot=\$(wc -l </mnt/boots)
if [ \$boot = 2 ]; then
	# The emulator's watchdog does not tell that it has fired.
	echo 32 >/tmp/bootstatus
	mount -o bind /tmp/bootstatus /sys/class/watchdog/watchdog0/bootstatus
fi
start /mnt/store '[service]\nrealtime_priority = 80'
case \$boot in
1)
	while echo; do usleep 200000; done >/dev/watchdog &
	sleep 1
	echo -1 >/proc/sys/kernel/sched_rt_runtime_us
	realtime 90 sh -c 'while echo "<2>tick"; do usleep 50000; done >/dev/kmsg' &
	echo '<2>loops start' >/dev/kmsg
	loops 5
	;;
2)
	# Not a byte of pstore is ours after this.
	stop
	head -c 300000 /usr/bin/busybox >/dev/pmsg0
	reboot -f
	;;
3)
	loop0 0.3
	echo c >/proc/sysrq-trigger
	;;
4)
	carom doctor --format json >doctor.json
	stop
	cp -r /mnt/store store
	;;
esac
END
	jq -e .black_box_armed out/doctor.json
	[ "$(timeline '[.boots[].ending] | join(" ")')" = 'watchdog in-order panic' ]
	[ "$(timeline '[.snapshots[] | "\(.name) \(.boot)"] | join(", ")')" = 'reset -3, reset -1' ]
	ran=$(awk -F'[][]' '/loops start/ { start = $2 } /tick/ { end = $2 } END { print end - start }' out/console.log)
	for n in 0 1 2 3; do
		samples=$(samples_of loop$n store --boot -3)
		echo "# loop$n ran for $ran s up to the reset, and has $samples samples" >&3
		# Up to half a second is lost. Each time that the service starves, a spare sample counts for 7.
		holds "$samples >= 100 * ($ran + 0.05 - 0.5) && $samples <= 100 * $ran * (1 + $RATE_ERROR) + 2 * 7"
		near "$(samples_of loop$n store --boot -3 --last 1s)" 100 "(100 * $RATE_ERROR + 2 * 7)"
	done
	board_report out/store --debug-dir debug --snapshot 1 --format folded >stacks
	holds "$(share ';main;loop[0-3]' stacks '^loop') > 70"
	holds "$(samples_of loop0 store --snapshot 2) > 10"
}

#!/usr/bin/env bats
# The daemon's store on a board with no clock battery, a small disk and no clean shutdown.

load board

START=$(
	cat <<'END'
start() {
	printf '[sampling]\nrate = 1000\ncpu_budget = none\n[store]\n%b\n' "$2" >/tmp/caromd.conf
	caromd --config /tmp/caromd.conf --store $1 &
	daemon=$!
	# Its status is a failure while the store cannot be written.
	until [ "$(carom status 2>/dev/null)" ]; do usleep 20000; done
}
stop() { kill $daemon; wait $daemon; }
END
)

@test "board: power cuts lose at most the last minute, and never pass the cap" {
	put_loops
	make_card 16M
	boot=0 lost=0
	for cut in 64.3 110.02 175.7; do
		boot=$((boot + 1))
		on_board --card card --power-cut $cut <<END
$START
# The kernel's own writing would hide a missing sync.
echo 360000 >/proc/sys/vm/dirty_expire_centisecs
mount -o commit=3600 /dev/mmcblk0 /mnt
start /mnt/store 'max_size = 256k\ninterval = 200ms'
carom mark boot$boot
cut -d' ' -f1 /proc/uptime
while sleep 1; do loop1 0.003; done
END
		seconds[boot]=$(awk -v cut=$cut '/^[0-9.]+$/ { print cut - $1 }' out/script.log)
		cp card copy
		e2fsck -fy copy >/dev/null 2>&1 || [ $? -eq 1 ]
		debugfs -R 'rdump store out' copy 2>/dev/null
		[ "$(store_bytes out/store)" -le $((256 * 1024)) ]
		for earlier in $(seq $boot); do
			kept=$(board_json .seconds store --phase "boot$earlier" --by process)
			echo "boot $earlier ran for ${seconds[earlier]} s; $kept s are kept"
			holds "$kept > ${seconds[earlier]} - 60 && $kept >= ${kept_before[earlier]:-0}"
			kept_before[earlier]=$kept
		done
		lost+=" + ${seconds[boot]} - $kept"
	done
	# Had nothing been lost, the cuts would have proved nothing; nor without a roll-up.
	holds "$lost > 1"
	has_roll_up out/store
}

@test "board: on a full or read-only disk it keeps the history, samples on and resumes alone" {
	put_loops
	on_board <<END
$START
mount -t tmpfs -o size=2m none /mnt
start /mnt/store 'max_size = 1M\ninterval = 1s'
work() { carom mark \$1; loop\$2 0.05; sleep 20; carom status --format json >\$1.json || echo \$1 >>unwell; }
work before 0
cat /dev/zero >/mnt/filler 2>/dev/null || true
work full 1
carom report /mnt/store --phase before --format json >while-full.json
rm /mnt/filler
work freed 2
stop
mount -o remount,ro /mnt
start /mnt/store 'max_size = 1M\ninterval = 1s'
work read-only 3
mount -o remount,rw /mnt
work writable 0
stop
cp -r /mnt/store .
END
	[ "$(xargs <out/unwell)" = 'full read-only' ]
	jq -e '.store_problem | test("No space left")' out/full.json
	jq -e '.store_problem | test("Read-only")' out/read-only.json
	jq -e '.store_problem == "" and .dropped == 0' out/freed.json out/writable.json
	jq -e '.samples > 40' out/while-full.json
	for phase in before full freed read-only writable; do
		near "$(board_json .samples store --phase $phase --process 'loop?')" 50 8
	done
	[ "$(grep -c 'sampling goes on' out/script.log)" -eq 2 ]
}

@test "board: a clock step of 25 years neither deletes nor reorders history" {
	put_loops
	on_board <<END
$START
date -s '2001-01-01 00:00:00' >/dev/null
start store 'interval = 1s'
loop0 0.05; sleep 60
date -s '2026-01-01 00:01:00' >/dev/null
sleep 60; loop1 0.05; sleep 2
stop
END
	export TZ=UTC
	board_json '.end - .start - .seconds | fabs < 0.5' store
	[ "$(board_json '.rows[].name' store --by process --process 'loop?' --until '2026-01-01 00:01')" = loop0 ]
	[ "$(board_json '.rows[].name' store --by process --process 'loop?' --since '2026-01-01 00:01')" = loop1 ]
	[ "$(date -d "@$(board_json '.start | round' store)" '+%F %R')" = '2026-01-01 00:00' ]
}

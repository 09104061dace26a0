#!/usr/bin/env bats
# carom top and timeline on the whole board. What top sends to its vt100 is replayed in tmux.

load board
load ../screen

setup_file() {
	local programs
	need_packages tmux
	programs=$(workloads arm-linux-gnueabihf-)
	cd "$BATS_FILE_TMPDIR" || return
	put "$programs"/{01_split,02_stripped} "$(armhf_root script bsdutils)/usr/bin/script"
	on_board <<'END'
# watch NAME SECONDS KEYS ARGUMENT...: on a terminal of unknown size, as a serial line is.
watch() {
	name=$1 seconds=$2 keys=$3
	shift 3
	{ sleep $seconds; printf "$keys"; usleep 100000; printf q; usleep 100000; } |
		TERM=vt100 /usr/bin/script -qec "carom top $*" /dev/null >$name
}
watch refused 0 '' --socket /tmp/absent && exit 1
mkdir -p /tmp/cgroup /run/carom
mount -t cgroup2 none /tmp/cgroup
mkdir -p /tmp/cgroup/system.slice/player.service
on_cpu 1 sh -c 'echo $$ >/tmp/cgroup/system.slice/player.service/cgroup.procs; exec 01_split 60'
player=$!
on_cpu 3 02_stripped 60
sorter=$!
usleep 100000
watch alone 1.4 ''
watch events 0.5 e -e cycles,instructions
kill $sorter
caromd --store /tmp/store &
until_ready
carom mark playing
watch attached 1.2 u
kill $player
carom mark --end
sleep 2
carom mark done
carom timeline --format json >timeline.json
END
}

teardown() { screen_close; }

replay() {
	screen_open 80 24
	type_line "clear; stty -opost; cat $BATS_FILE_TMPDIR/out/$1; read -r"
}

@test "top: with no service it samples every core by the counters, and says what lacks names" {
	replay alone
	# top itself may run on CPU 2.
	see 'sampling all processes' 'cycles, hardware mode, 250 Hz.* 0 lost' \
		'CPU1 \[#+\] 100%' 'CPU3 \[#+\] 100%' 'CPU2 \[#* +\] +1?[0-9]%' ' 02_stripped\+0x[0-9a-f]+$' \
		'No names for [45][0-9]%; give --sysroot or --debug-dir for 02_stripped'
	# Not by function: the screen has under 250 samples of this core, and so one period, with which
	# a loop as regular as the emulator's can fall in step.
	near "$(awk '$NF ~ /^work_[136]0$/ { gsub(/[>%]/, ""); sum += $1 } END { print sum + 0 }' <<<"$SCREEN")" 50 5
	run -1 env LC_ALL=C grep -aP '[\x80-\xff]' "$BATS_FILE_TMPDIR/out/alone"
}

@test "top: switches between hardware events" {
	replay events
	see '^ instructions.*hardware mode' work_60
}

@test "top: finds the service by itself, and shows units" {
	replay attached
	see 'caromd on .*phase playing' '^ Units' '^>.* player.service$'
	holds "$(shown player.service) > 90"
}

@test "top: a socket that was named must answer" {
	contains "$(cat "$BATS_FILE_TMPDIR/out/refused")" 'cannot reach caromd at /tmp/absent'
}

@test "timeline: one busy core of four is a quarter of the load" {
	rows=$(jq '.boards[0].rows | map(select(.type == "load"))' "$BATS_FILE_TMPDIR/out/timeline.json")
	near "$(jq '.[] | select(.phase == "playing").consumers[] | select(.process == "01_split").percent' <<<"$rows")" 25 2
	holds "$(jq 'map(select(.end - .start > 1))[-1].percent' <<<"$rows") < 2"
}

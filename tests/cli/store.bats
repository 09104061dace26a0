#!/usr/bin/env bats
# What becomes of a store that is cut, damaged, newer or not a store at all.
# shellcheck disable=SC2154 # the helpers set $pid

load ../helpers
load stores

setup_file() {
	PROGRAMS=$(workloads)
	export PROGRAMS
	make_store "$BATS_FILE_TMPDIR/store" $'@ seconds=1\napp;main;step_'{1..8}' 10'
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp -r "$BATS_FILE_TMPDIR/store" .
	SEGMENT=$(echo store/*.seg)
}

# overwrite OFFSET BYTES
overwrite() { printf '%b' "$2" | dd of="$SEGMENT" bs=1 seek="$1" conv=notrunc status=none; }

@test "store: a cut or zeroed tail loses only its own interval, and the report says so" {
	size=$(stat -c %s "$SEGMENT")
	for length in $((size - 60)) "$size" $((size + 4096)); do
		truncate -s "$length" "$SEGMENT"
		has '.seconds == 7 and .samples == 70' store
		run -0 carom report store
		contains "$output" interrupted 'cut short'
	done
}

@test "store: damage in the middle loses only its own interval, and the report says so" {
	overwrite $(($(stat -c %s "$SEGMENT") / 2)) '\xde\xad\xbe\xef'
	has '.seconds == 7 and .samples == 70' store
	run -0 carom report store
	contains "$output" damaged
}

@test "store: it reads while it is written, and after kill -9" {
	background "$PROGRAMS/spin" 60
	background "$CAROM" record -o live -p "$pid" --interval 100ms
	eventually has '.seconds > 0.3' live
	run -0 carom report live
	contains "$output" 'still being written'
	before=$(field .samples live)
	kill -9 "$pid"
	wait "$pid" || true
	has ".samples >= $before" live
	run -0 carom report live
	contains "$output" interrupted
}

# is_refused PATH MESSAGE: by readers and writers, none of which changes it.
is_refused() {
	local before
	before=$(tar -c "$1" | cksum)
	run -1 carom report "$1"
	contains "$output" "$2"
	run -1 carom record -o "$1" -- touch ran
	contains "$output" "$2"
	run -1 "$CAROMD" --config /dev/null --store "$1" --socket socket --pid $$
	contains "$output" "$2"
	[[ ! -e ran && ! -e $1.old && $(tar -c "$1" | cksum) = "$before" ]]
}

@test "store: a newer format is refused and left untouched" {
	# The header that format 3 would have, with its check.
	overwrite 8 '\x03'
	overwrite 21 '\x1b\x22\x11'
	is_refused store 'use a newer Carom'
}

@test "store: a foreign folder or file is refused and left untouched" {
	mkdir photos
	echo precious | tee photos/cat.jpg >notes.txt
	is_refused photos 'not a Carom store'
	is_refused notes.txt 'not a Carom store'
}

@test "store: a foreign folder in the place of .old is not replaced" {
	mkdir store.old
	echo precious >store.old/notes.txt
	run -1 carom record -o store -- true
	contains "$output" store.old
	[ -e store.old/notes.txt ]
	cmp "$SEGMENT" "$BATS_FILE_TMPDIR/$SEGMENT"
}

# caromd wrote it on the emulated board. Every later release must read it, so never record it again.
@test "store: a 32-bit store of format 1 reads whole" {
	old=$TOP/tests/stores/format-1
	rows() { field '[.rows[] | "\(.name) \(.self)"] | join(", ")' "$old" "$@"; }
	has '.samples == 145 and .event == "cycles" and (.start | floor) == 1772334000' "$old" --board kiosk
	[ "$(rows --by phase)" = 'steady 84, start-up 45, [none] 16' ]
	[ "$(rows --by process --limit 2)" = 'loop2 59, loop1 31' ]
	[ "$(rows --by cpu --process loop2)" = '2 59' ]
	run -0 carom report "$old" --format folded
	contains "$output" 'busybox+0x1226;ret_fast_syscall;ksys_read;vfs_read;read_zero;__clear_user_std 17' \
		'loop1;loop1+0x510;libc.so.6+0x1e3ca;libc.so.6+0x1e31a;loop1+0x4a8;loop1+0x606 13'
}

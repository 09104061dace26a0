#!/usr/bin/env bats
# Debian's stripped armhf programs, with default settings. "./dev bench field" has all of them.

load field
load ../answers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	"$ARM_CC" -O2 "$WORKLOADS/fiber.c" -o fiber
	put fiber
	on_field <<'END'
for name in sha256 sha512 aes jpeg fzf qt node luajit; do carom record -o $name -- field $name >/dev/null; done
carom record -o fiber -- fiber 0.1
carom report jpeg --format json >jpeg.json
END
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

# is_whole NAME: and has no gaps, unless GAPS is set.
is_whole() {
	field_report "out/$1" --format folded -v >stacks 2>messages
	holds "$(share '\[cut]' stacks) < 5"
	[ -n "${GAPS:-}" ] || holds "$(share '\[gap]' stacks) < 1"
	[ "$(board_json .lost "$1")" -eq 0 ]
}

@test "field: hand-written assembly has whole stacks" {
	for name in sha256 sha512 aes; do is_whole $name; done
	is_most ';__libc_start_main;.*;EVP_EncryptUpdate;libcrypto' 'libcrypto.so.3\+0x[0-9a-f]*$' 95
}

@test "field: Go has whole stacks and names" {
	is_whole fzf
	holds "$(share '^fzf;runtime.goexit;.*junegunn/fzf' stacks) > 50"
}

@test "field: generated code with frame records, and large frames, have whole stacks" {
	is_whole node
	is_whole qt
	holds "$(share 'QQmlBinding::update.*;\[anon]' stacks) > 20"
}

@test "field: generated code without them has a gap, and a remedy that fits" {
	GAPS=1 is_whole luajit
	holds "$(share ';__libc_start_main;.*;lua_pcall;\[gap];\[anon]' stacks) > 40"
	contains "$(cat messages)" '[gap]' 'is generated'
	lacks "$(cat messages)" -funwind-tables
}

@test "field: a fiber's first function is a root" {
	is_whole fiber
	is_most '^fiber;[^;[]*;fiber_main;fiber_work' fiber_work 99
}

@test "field: a stripped library has a row for each function, on the board too, and annotate takes one" {
	jq -e '[.rows[:25][].self_percent] | add > 70' out/jpeg.json
	row=$(jq -r '[.rows[].name | select(startswith("libjpeg"))][0]' out/jpeg.json)
	carom annotate "$row" out/jpeg --sysroot "$(field_root)" --full >listing
	grep -E 'push.*lr' listing
}

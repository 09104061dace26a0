#!/usr/bin/env bats
# Every place that names and lines come from, and every file that must not give any.
# shellcheck disable=SC2154 # "background" sets $pid, and "run" sets $stderr
# bats file_tags=full

load ../helpers
load ../answers
load enough

CFLAGS=(-O2 -g -D_GNU_SOURCE)

# split_debug FILE DEBUG_FILE: strip FILE, leaving a link to the other.
split_debug() {
	mkdir -p "$(dirname "$2")"
	objcopy --only-keep-debug --compress-debug-sections "$1" "$2"
	objcopy --strip-all --add-gnu-debuglink="$2" "$1"
}

# spin OUTPUT FUNCTION [FLAG...]
spin() { gcc "${CFLAGS[@]}" "-DWORK=$2" "${@:3}" "$WORKLOADS/spin.c" -o "$1"; }

build_id() { readelf -n "$1" 2>/dev/null | sed -n 's/.*Build ID: //p'; }

# One recording serves most tests: that of a stripped program, split as Yocto does it. The program
# is then taken away, as if it had run on another machine.
setup_file() {
	need_packages lld dwz xz-utils debuginfod iproute2
	export FILES=$BATS_FILE_TMPDIR BIN=$BATS_FILE_TMPDIR/usr/bin
	cd "$FILES" || return
	spin whole right_name
	spin other wrong_name
	mkdir -p "$BIN"
	cp whole stripped
	split_debug stripped .debug/app
	cp stripped "$BIN/app"
	record_enough app.store 60 1000 "$BIN/app"
	rm "$BIN/app"
}

# shellcheck disable=SC2317 # answers.bash calls it
view() { carom report "$@"; }

# place FILE PATH
place() { install -D "$FILES/$1" "$2"; }

# The loader's share grows on a busy machine, so only the program's own samples count.
OWN='__libc_start_main|\[cut\]'

has_names() {
	stacks "$@"
	is_most "$FROM_START;right_name$END" "$OWN" 90
}

has_lines() {
	has_names "$@"
	contains "$(field '.rows[0].name' "$@" --by line)" \
		"spin.c:$(grep -n BURN "$WORKLOADS/spin.c" | cut -d: -f1)"
}

has_no_names() {
	stacks "$@"
	is_most ';app\+0x[0-9a-f]+;.*;app\+0x[0-9a-f]+;app\+0x' "$OWN" 90
	is_absent ';[a-z]+_name(;|$)'
}

@test "with a link to no file there are offsets and the paths tried; then .debug/ gives names and lines" {
	place stripped "root$BIN/app"
	has_no_names "$FILES/app.store" --sysroot root
	id=$(build_id "$FILES/whole")
	contains "$(cat messages)" "no name in $BIN/app;" "build ID $id" "root$BIN/.debug/app: No such file" \
		"root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug: No such file"
	place .debug/app "root$BIN/.debug/app"
	has_lines "$FILES/app.store" --sysroot root
	lacks "$(cat messages)" 'no name'
}

@test "a sysroot may hold the unstripped program" {
	place whole "root$BIN/app"
	has_lines "$FILES/app.store" --sysroot root/
}

@test "the image and its debug files may be two sysroots, in either order" {
	place stripped "image$BIN/app"
	place .debug/app "debug$BIN/.debug/app"
	has_lines "$FILES/app.store" --sysroot image --sysroot debug
	has_lines "$FILES/app.store" --sysroot debug --sysroot image
}

@test "/usr/lib/debug is searched by build ID, with no need of the program" {
	id=$(build_id "$FILES/whole")
	place .debug/app "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
	has_lines "$FILES/app.store" --sysroot root
}

@test "/usr/lib/debug is searched by path" {
	place stripped "root$BIN/app"
	place .debug/app "root/usr/lib/debug$BIN/app"
	has_lines "$FILES/app.store" --sysroot root
}

@test "--debug-dir finds a file of any name at any depth" {
	place other files/app
	place .debug/app 'files/a b/c/renamed'
	has_lines "$FILES/app.store" --debug-dir files
	lacks "$(cat messages)" refused
}

@test "a sysroot or debug folder that does not exist is an error" {
	for option in --sysroot --debug-dir --vmlinux; do
		run ! carom report "$FILES/app.store" "$option" misspelt
		contains "$output" misspelt 'No such file'
	done
}

@test "a debug link is followed, and with no build ID its checksum decides" {
	spin app right_name -Wl,--build-id=none
	spin other wrong_name -Wl,--build-id=none
	split_debug app names.dbg
	split_debug other other.dbg
	record_enough store 60 1000 ./app
	has_lines store
	mv other.dbg names.dbg
	has_no_names store
	contains "$(cat messages)" 'names.dbg: it is not from the build that was recorded'
}

@test "MiniDebugInfo gives names" {
	objcopy --only-keep-debug "$FILES/whole" mini
	objcopy --strip-debug mini
	xz mini
	mkdir -p "root$BIN"
	objcopy --add-section .gnu_debugdata=mini.xz "$FILES/stripped" "root$BIN/app"
	has_names "$FILES/app.store" --sysroot root
}

@test "where local symbols were discarded, a label does not name the code after it" {
	{
		printf '%s\n' '__asm__(".text\n.global wrong_name\nwrong_name: nop");' '#include "workload.h"' \
			'static NOINLINE void spin(void);'
		cat "$WORKLOADS/spin.c"
	} >source.c
	gcc "${CFLAGS[@]}" -fno-toplevel-reorder -I"$WORKLOADS" source.c -o app
	strip --discard-all --strip-debug app
	record_enough store 60 1000 ./app
	stacks store
	is_most ';main;app\+0x' "$OWN" 90
}

@test "DWARF names a function whose local symbol was discarded" {
	printf '%s\n' 'static void spin(void);' '#include "spin.c"' >source.c
	gcc "${CFLAGS[@]}" -I"$WORKLOADS" -Wl,--discard-all source.c -o app
	lacks "$(nm app)" spin
	record_enough store 60 1000 ./app
	stacks store
	is_most ';main;spin$' "$OWN" 90
}

@test "a debug file that is cut short is passed over" {
	place stripped "root$BIN/app"
	place .debug/app "root$BIN/.debug/app"
	truncate -s 2000 "root$BIN/.debug/app"
	has_no_names "$FILES/app.store" --sysroot root
	has_lines "$FILES/app.store" --sysroot root --debug-dir "$FILES/whole"
}

serves() { grep -q 'started http server' server.log; }

# Debian's debuginfod listens on every interface, so it gets a network that has only loopback.
@test "debuginfod is asked only when it is configured" {
	unshare --map-root-user --net true || skip "no network namespace to confine the server to"
	place .debug/app served/file
	background unshare --map-root-user --net sh -c \
		'ip link set lo up && exec debuginfod -d :memory: -p 8002 -c 1 -F served' >server.log 2>&1
	eventually serves
	view() {
		DEBUGINFOD_CACHE_PATH=$PWD/cache nsenter --target "$pid" --user --net --preserve-credentials \
			env no_proxy=127.0.0.1 "${settings[@]}" "$CAROM" report "$@"
	}
	settings=()
	has_no_names "$FILES/app.store"
	lacks "$(cat server.log)" /buildid/
	settings=(DEBUGINFOD_URLS=http://127.0.0.1:8002)
	# The client remembers a miss, and the server may not have read its folder yet.
	is_fetched() { rm -rf cache && view "$FILES/app.store" 2>&1 | grep right_name; }
	eventually is_fetched
	contains "$(cat server.log)" "/buildid/$(build_id "$FILES/whole")/debuginfo 200"
	has_names "$FILES/app.store"
	contains "$(view "$FILES/app.store" --by line)" spin.c:
}

@test "a namesake from another build is refused, with both IDs" {
	place other "root$BIN/app"
	place other "root$BIN/.debug/app"
	reason="its build ID is $(build_id "$FILES/other"), and the recorded one is $(build_id "$FILES/whole")"
	has_no_names "$FILES/app.store" --sysroot root
	contains "$(cat messages)" "refused root$BIN/app: $reason" "refused root$BIN/.debug/app: $reason"
	has_no_names "$FILES/app.store" --debug-dir root
	contains "$(cat messages)" "refused root$BIN/app: $reason"
}

@test "a program that is rebuilt after the recording keeps the names that it had, and gets no others" {
	for flag in -Wl,--build-id -Wl,--build-id=none; do
		spin app right_name $flag
		record_enough store 60 1000 ./app
		spin app wrong_name $flag -O1
		has_names store
		carom pack store --no-names -o bare
		has_no_names bare
	done
}

@test "every linker's layout gives the same function and line, from the debug file alone" {
	for linker in bfd gold lld; do
		for kind in -pie -no-pie; do
			spin app right_name -fuse-ld=$linker $kind -Wl,--build-id
			record_enough store 60 1000 ./app
			split_debug app files/debug
			rm app
			has_lines store --debug-dir files
		done
	done
}

@test "inlined frames are named from the file that dwz made debug files share" {
	cp "$(workloads)/14_templates" app
	cp app twin
	record_enough store 60 1000 ./app
	mkdir files
	dwz -m files/shared -M /usr/lib/debug/.dwz/shared app twin
	stacks store
	is_absent dsp::mix
	stacks store --debug-dir files
	is_most 'main;dsp::[^;]*;dsp::step[^;]*;dsp::mix' 'main;dsp::' 90
}

@test "every kind of PLT entry is named after its function" {
	for flags in -Wl,-z,lazy '-fcf-protection -Wl,-z,ibtplt' -fuse-ld=lld; do
		# shellcheck disable=SC2086 # several flags
		gcc "${CFLAGS[@]}" -fno-builtin $flags "$WORKLOADS/stubs.c" -o app
		record_enough store 600 4000 ./app
		stacks store
		is_present "$FROM_START;through_plt;toascii@plt$END"
		is_present "$FROM_START;through_plt;chosen@plt$END"
		is_absent 'app\+0x|;_init'
	done
	gcc "${CFLAGS[@]}" -static "$WORKLOADS/stubs.c" -o app
	record_enough store 600 4000 ./app
	stacks store
	is_present ";chosen@plt$END"
}

@test "a library that hides its caller is named, with the share and the flag" {
	gcc "${CFLAGS[@]}" -DOPAQUE -shared -fPIC "$WORKLOADS/plain_library.c" -o libopaque.so
	gcc "${CFLAGS[@]}" "$WORKLOADS/library_user.c" "$PWD/libopaque.so" -o app
	record_enough store 150 1000 ./app
	stacks store
	is_most "$FROM_START;\[gap\];through_library;callback$END" callback 100
	near "$(sed -n 's/% in libopaque.so: .*-funwind-tables.*//p' messages | grep -o '[0-9.]*$')" \
		"$(share through_library stacks)" 2
}

@test "two builds that run from one path each keep their names" {
	place whole app
	place other app.new
	mkfifo hold
	# shellcheck disable=SC2016 # for that shell
	background bash -c './app 60 & first=$!
		until [ /proc/$first/exe -ef app ]; do :; done
		mv app.new app
		./app 60 & second=$!
		until [ /proc/$second/exe -ef app ]; do :; done
		touch ready; read -r -t 60 <>hold; kill $first $second'
	eventually test -e ready
	has_both() {
		carom record -o store -p "$pid" --duration 300ms && stacks store &&
			is_present "$FROM_START;right_name" && is_present "$FROM_START;wrong_name"
	}
	run eventually has_both
	echo >hold
	wait "$pid"
	[ "$status" -eq 0 ]
	is_absent 'deleted|app\+0x'
}

is_named() { stacks store && is_present "run_worker;$1$END"; }

@test "a JIT map may have CRLF, tabs and 0x, and may be written anew" {
	# shellcheck disable=SC2016 # for that shell
	background "$CAROM" record -o store --interval 100ms -- \
		sh -c 'echo $$ >server.pid; exec "$0" 60 .' "$(workloads)/forking_server"
	eventually test -s server.pid
	server=$(cat server.pid)
	has_workers() { [ "$(wc -w <"/proc/$server/task/$server/children")" -eq 2 ]; }
	eventually has_workers
	read -ra workers <<<"$(cat "/proc/$server/task/$server/children")"
	kill "${workers[0]}"
	map=/tmp/perf-${workers[1]}.map
	start=$(sed -n 's/-.* rwxp .*//p' "/proc/${workers[1]}/maps")
	follow_map() {
		printf '0x%s\t0x10\tthe first name\r\n' "$start" >"$map" && eventually is_named 'the first name' &&
			echo "$start 10 shorter" >"$map" && eventually is_named shorter &&
			rm "$map" && echo "$start 10 from a new file" >"$map" && eventually is_named 'from a new file'
	}
	run follow_map
	kill "${workers[1]}"
	rm -f "$map"
	[ "$status" -eq 0 ]
}

@test "unwind-table says what is wrong with each file, and goes on" {
	need_packages gcc-arm-linux-gnueabihf libc6-dev-armhf-cross
	"$ARM_CC" "${CFLAGS[@]}" "$WORKLOADS/spin.c" -o good
	arm-linux-gnueabihf-strip good -o stripped
	arm-linux-gnueabihf-objcopy --remove-section .note.gnu.build-id good anonymous
	echo text >notes
	run -1 --separate-stderr carom unwind-table absent notes "$FILES/whole" stripped anonymous good \
		-o image/usr/lib/carom/unwind
	contains "$stderr" 'absent: No such file' 'notes: not an ELF' 'whole: not a 32-bit ARM file' \
		'stripped: no .debug_frame' 'anonymous: no build ID'
	[ "$output" = "image/usr/lib/carom/unwind/$(build_id good).table" ]
	[ "$(head -c 8 "$output")" = CAROMUNW ]
	run -2 carom unwind-table good
}

#!/usr/bin/env bats
# Code without symbols, code that has been moved, and processes with a view of their own.
# shellcheck disable=SC2154 # "background" sets $pid

load ../helpers
load ../answers

view() { carom report "$@"; }

build() { gcc -O2 -D_GNU_SOURCE "${@:2}" -o "$1"; }

address_of() { nm "$2" | awk -v name="$1" '$3 == name { sub(/^0*/, ""); print $1 }'; }

@test "stripped: a function is one row in every view, in a pack too, and annotate takes it" {
	build whole "$WORKLOADS/01_split.c"
	strip whole -o app
	carom record -o store -- ./app 0.5
	[ "$(field '[.rows[] | select(.object == "app" and .self > 0)] | length' store)" -le 4 ]
	function=$(field '.rows[0].name' store --debug-dir whole)
	row=app+0x$(address_of "$function" whole)
	[ "$(field '.rows[0].name' store)" = "$row" ]
	contains "$(carom flame store -o -)" "$row"
	carom annotate "$row" store >listing
	grep -E 'imul' listing
	carom pack store -o pack
	rm app
	[ "$(field '.rows[0].name' pack)" = "$row" ]
}

# bats test_tags=full
@test "stripped: the functions of ARM programs are found" {
	need_packages gcc-arm-linux-gnueabihf libc6-dev-armhf-cross clang-19
	cp "$TOP/build-armhf/carom" carom
	cp "$(lua starts-arm "$ARM_CC" -O1 -marm)" lua-arm
	cp "$(lua starts-clang clang-19 --target=arm-linux-gnueabihf -mthumb -O1)" lua-clang
	for program in carom lua-arm lua-clang; do
		arm-linux-gnueabihf-strip $program -o stripped
		read -r found right placed < <("$TOP/build/tests/cli/programs/check_starts" stripped $program)
		holds "$found >= 97 && $right >= 98 && $placed >= 97"
	done
}

@test "fiber: its first function is a root" {
	build app "$WORKLOADS/fiber.c"
	carom record -o store -- ./app 0.3
	stacks store
	is_most '^app;[^;[]*;fiber_main;fiber_work' fiber_work 99
}

@test "moved code: a program's and a library's keeps its names, also from before the recording" {
	build app "$WORKLOADS/moved_code.c" -Wl,-z,now -fno-optimize-sibling-calls
	build libmoved.so -DLIBRARY -shared -fPIC -fuse-ld=lld "$WORKLOADS/moved_code.c" -Wl,-z,now
	build user -DUSER "$WORKLOADS/moved_code.c" "$PWD/libmoved.so" -fno-optimize-sibling-calls
	for program in app user; do
		carom record -o store -- ./$program 0.5
		stacks store
		is_most ';main;move_and_run;moved_work' . 95
		background ./$program 60 >$program.said
		eventually test -s $program.said
		carom record -o store -p "$pid" --duration 300ms
		stacks store
		is_most ';main;move_and_run;moved_work' . 95
		kill "$pid"
	done
}

@test "a process whose main thread has exited has its names" {
	printf '%s\n' '#include <pthread.h>' 'volatile unsigned sink;' 'void *work(void *p) { for (;;) sink++; }' \
		'int main(void) { pthread_t t; pthread_create(&t, 0, work, 0); pthread_exit(0); }' >app.c
	build app app.c
	background ./app
	eventually grep -q '^State:.*Z' "/proc/$pid/status"
	carom record -o store -p "$pid" --duration 300ms
	holds "$(self work store) > 80"
}

@test "a set-user-ID program keeps its samples" {
	needs_root
	build app "$WORKLOADS/spin.c"
	chown 65534 app && chmod 4755 app
	carom record -o store -- ./app 1
	has '.samples > 50 and .rows[0].name == "spin"' store
}

@test "a JIT map in a PID namespace and a chroot is read" {
	needs_root
	mkdir -p jail/tmp
	build jail/app -static "$WORKLOADS"/*_jit*.c
	carom record -o store -- unshare --pid --fork chroot jail /app 1
	has '[.rows[] | select(.object == "[jit]").self_percent] | add > 50' store
}

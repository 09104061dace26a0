#!/usr/bin/env bats
# The main job: caromd samples a stripped Lua on an overlay root, and the host names it and rebuilds it.

load board

LUA_FLAGS=(clang-14 --target=arm-linux-gnueabihf -march=armv7-a -mthumb -O2 -g -fdebug-info-for-profiling)

setup_file() {
	need_packages clang-14 squashfs-tools
	LUA=$(lua armv7 "${LUA_FLAGS[@]}")
	export LUA
	cd "$BATS_FILE_TMPDIR" || return
	put "$WORKLOADS/mix.lua"
	arm-linux-gnueabihf-strip -o root/usr/bin/lua "$LUA"
	on_board --put "$(board_perf)" <<'END'
# As on a product: a read-only image beneath a writable overlay. Lua is copied up, and libc is not.
mount -t tmpfs none /mnt
mkdir /mnt/lower /mnt/rw /mnt/root
mount -t tmpfs none /mnt/lower && cp -a /usr /etc /bin /lib /sbin /mnt/lower
mount -o remount,ro /mnt/lower
mkdir /mnt/rw/upper /mnt/rw/work
mount -t overlay -o lowerdir=/mnt/lower,upperdir=/mnt/rw/upper,workdir=/mnt/rw/work,xino=on none /mnt/root
for folder in proc sys dev tmp run out; do mkdir /mnt/root/$folder && mount -o bind /$folder /mnt/root/$folder; done
sed -n '1,/^until_ready()/p; /^# On the overlay/,$p' /board/script >/tmp/job
exec chroot /mnt/root sh /tmp/job
# On the overlay
cd /out
chmod 555 /usr/bin/lua
# Stacks then end at the top of user space, which gives records whose size is no multiple of 8.
echo 0 >/proc/sys/kernel/randomize_va_space
printf '[sampling]\nrate = 1000\ncpu_budget = none\n' >/tmp/caromd.conf
caromd --config /tmp/caromd.conf --store store &
daemon=$!
until_ready
for cpu in 0 1 2 3; do on_cpu $cpu lua /usr/bin/mix.lua 1000 $cpu; done
carom mark busy
usleep 600000
carom mark --end
killall lua
# On this PMU perf gives up MMAP2 records while it looks for attributes that open, so they need a timer.
perf record -q -e cpu-clock -F 5000 -o perf.data -- lua /usr/bin/mix.lua 1
perf record -q -o cycles.data -- lua /usr/bin/mix.lua 1
perf script -i cycles.data >cycles.txt
perf stat -x, -e cycles -o perf.csv -- lua /usr/bin/mix.lua 1
perf script -i perf.data --show-mmap-events >perf.txt
kill $daemon
wait $daemon
END
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

@test "board: caromd samples hardware cycles on all four cores" {
	board_json '.event == "cycles" and .mode == "hardware" and .lost == 0' store
	for cpu in 0 1 2 3; do
		# The daemon's own samples count too: it takes its time from one of the cores.
		near "$(board_json '.samples / .seconds' store --phase busy --cpu $cpu)" 1000 "1000 * $RATE_ERROR"
		holds "$(board_json .samples store --process lua --cpu $cpu) > 400"
	done
}

@test "board: perf records beside the service, and its records hold what they claim" {
	grep 'PERF_RECORD_MMAP2.* [0-9a-f]*:[0-9a-f]* [0-9]* [0-9]*]: r-xp .*/lua$' out/perf.txt
	run -1 grep 'PERF_RECORD_MMAP2.*<' out/perf.txt
	holds "$(grep -c 'cpu-clock.*/lua)' out/perf.txt) > 20"
	holds "$(grep -c 'cycles.*/lua)' out/cycles.txt) > 20"
}

@test "board: perf counts a program's cycles beside the service, all of the time" {
	grep -E '^[0-9]{7,},,cycles,[0-9]+,100.00' out/perf.csv
}

@test "board: the host names the functions of a stripped Thumb-2 Lua, and their callers" {
	lacks "$(arm-linux-gnueabihf-readelf -S root/usr/bin/lua)" .symtab
	[ "$(board_json '.rows[0].name' store --debug-dir "$LUA")" = luaV_execute ]
	board_report out/store --debug-dir "$LUA" --process lua --format folded >stacks
	holds "$(share '^lua;_start;.*;main;lua_pcallk;.*;pmain;.*;luaV_execute' stacks) > 95"
}

@test "board: clang applies the board's profile for armv7" {
	carom pgo out/store --binary "$LUA" -o lua.prof
	source=$(debian_source lua5.4)/src
	touch lua5.4-deb-multiarch.h
	run -0 "${LUA_FLAGS[@]}" -I. -DDEB_HOST_MULTIARCH='"any"' -DLUA_USE_POSIX -fprofile-sample-use=lua.prof \
		-Rpass-analysis=sample-profile -fno-caret-diagnostics -c "$source/lvm.c"
	holds "$(grep -c 'Applied [1-9][0-9]* samples' <<<"$output") > 100"
}

@test "board: without libdw, functions have their names, and lines say what to install" {
	cd "$BATS_TEST_TMPDIR"
	put_loops
	on_board <<'END'
carom record -o store -- loop0 0.05
carom report store --by line >with
rm /usr/lib/arm-linux-gnueabihf/libdw*
carom report store >functions 2>quiet
carom report store --by line -v >without 2>said
END
	contains "$(cat out/with)" spin.c:
	contains "$(cat out/functions)" loop0
	lacks "$(cat out/quiet)" libdw
	lacks "$(cat out/without)" spin.c:
	[ "$(grep -c "need elfutils' libdw" out/said)" -eq 1 ]
}

#!/usr/bin/env bats
# The service on the roots that products have, beside other tools.

load board

# The loops as a squashfs at /mnt/lower, whose image is /loops.sqfs. other.sqfs has loop1 as "loop0".
put_squashfs() {
	need_packages squashfs-tools
	put_loops
	mkdir first second
	cp root/usr/bin/loop{0,1,2} first
	cp root/usr/bin/loop1 second/loop0
	cp root/usr/bin/loop{0,2} second/ -n
	cp root/usr/bin/loop0 second/loop1
	mksquashfs first root/loops.sqfs -quiet -all-time 0 -mkfs-time 0 -no-progress
	mksquashfs second root/other.sqfs -quiet -all-time 0 -mkfs-time 0 -no-progress
}

# is_whole STORE PHASE FUNCTION
is_whole() {
	board_report "out/$1" --phase "$2" --process 'loop?' --debug-dir root/usr/bin --format folded >stacks
	cat stacks
	holds "$(share ";_start;.*;main;$3" stacks) > 90"
}

@test "board: programs on squashfs, tmpfs and overlays have whole stacks, copied up or not" {
	put_squashfs
	on_board <<'END'
cd /mnt && mkdir lower rw plain xino swap
mount -t squashfs -o loop /loops.sqfs lower
mount -t tmpfs none rw
mkdir rw/upper1 rw/upper2 rw/work1 rw/work2
mount -t overlay -o lowerdir=lower,upperdir=rw/upper1,workdir=rw/work1,xino=off none plain
mount -t overlay -o lowerdir=lower,upperdir=rw/upper2,workdir=rw/work2,xino=on none xino
chmod 555 plain/loop1 xino/loop1
cp lower/loop0 rw/
# Its mapping is then read from /proc, and the others' from records.
xino/loop1 1000 &
early=$!
printf '[sampling]\nrate = 1000\n[service]\nuser = nobody\n' >/tmp/conf
cd /tmp
caromd --config /tmp/conf --store /tmp/store &
daemon=$!
until_ready
carom mark early; usleep 50000; kill $early
for program in lower/loop0 rw/loop0 plain/loop0 plain/loop1 xino/loop0 xino/loop1; do
	carom mark $program; /mnt/$program 0.05
done
# The same device, inode, size and times, and another program.
for image in loops other; do
	mount -t squashfs -o loop /$image.sqfs /mnt/swap
	carom mark $image; /mnt/swap/loop0 0.05; carom mark --end
	umount -d /mnt/swap
done
umount /mnt/xino /mnt/plain /mnt/rw /mnt/lower
kill $daemon; wait $daemon
cp -r /tmp/store /out
END
	for phase in lower/loop0 rw/loop0 plain/loop0 plain/loop1 xino/loop0 xino/loop1; do
		is_whole store $phase "${phase#*/}"
	done
	is_whole store early loop1
	is_whole store loops loop0
	is_whole store other loop1
}

@test "board: with hidepid=2, processes from before the service have their names and stacks" {
	put_loops
	on_board <<'END'
mount -o remount,hidepid=2 /proc
printf '[service]\nuser = nobody\n[sampling]\nrate = 1000\n' >/tmp/conf
loop1 1000 &
caromd --config /tmp/conf --store /tmp/store &
daemon=$!
until_ready
carom mark hidden; usleep 50000
kill $daemon; wait $daemon
cp -r /tmp/store .
END
	is_whole store hidden loop1
}

@test "board: the service asks for no build IDs, and is not misled by a profiler that does" {
	put_loops
	on_board --put "$(board_perf)" <<'END'
printf '[sampling]\nrate = 1000\nevents = cpu-clock\n' >/tmp/conf
perf record -q -e dummy -a --buildid-mmap -o /tmp/other.data -- sleep 1000 &
sleep 2
caromd --config /tmp/conf --store store &
daemon=$!
until_ready
carom mark beside; loop2 0.05
kill $daemon; wait $daemon
END
	is_whole store beside loop2
}

#!/usr/bin/env bats
# The recorder keeps no file system busy and waits for none, and vanished programs keep their names.
# shellcheck disable=SC2154 # the helpers set $pid and $daemon

load ../helpers
load guest

# start_host LIBRARY [PREFIX]: "tell LINE" then has plugin_host do that.
start_host() {
	mkfifo orders replies
	exec 5<>orders 6<>replies
	watched "${2:-} $PROGRAMS/plugin_host $1 <orders >replies &"
}

tell() { echo "$1" >&5 && read -r -t 60 <&6; }

is_whole() { holds "$(share "$1" stacks "$2") >= 90"; }

@test "files: a mount can go as soon as its program has ended, which keeps its stacks and names" {
	mounted usb
	watch_shell '[sampling]' 'rate = 500'
	for _ in 1 2 3; do
		mount -t tmpfs none usb
		cp "$PROGRAMS/spin" usb/install
		watched 'usb/install 0.6'
		umount usb
	done
	flush
	folded --process install
	is_whole '^install;_start;.*;main;spin' .
}

@test "files: a library that was unloaded is not held, however long its process lives" {
	mounted usb
	mount -t tmpfs none usb
	cp "$PROGRAMS/old-plugin.so" usb/
	watch_shell '[sampling]' 'rate = 500'
	start_host "$PWD/usb/old-plugin.so"
	tell load && tell run && flush && tell unload
	umount usb
	cp "$PROGRAMS/old-plugin.so" usb/
	folded
	is_whole ';main;plugin_work;old_plugin' plugin_work
}

@test "files: the space of a deleted program is freed at its end" {
	mounted small
	mount -t tmpfs -o size=8m none small
	cat "$PROGRAMS/spin" <(head -c 6M /dev/zero) >small/app
	chmod +x small/app
	watch_shell
	watched 'small/app 0.6'
	rm small/app
	head -c 6M /dev/zero >small/next
	daemon_status '.samples > 0'
	run -1 is_held small/
}

@test "files: a short program that is deleted at its end has whole stacks and its names" {
	watch_shell '[sampling]' 'rate = 500'
	watched "cp $PROGRAMS/spin app && ./app 0.6 && rm app"
	flush
	folded --process app
	is_whole '^app;_start;.*;main;spin' .
	carom record -o store2 -- sh -c "cp $PROGRAMS/spin app && ./app 0.3 && rm app"
	carom report store2 --process app --format folded >stacks
	is_whole '^app;_start;.*;main;spin' .
}

@test "files: a library that an update replaced before the daemon started has its own names" {
	needs_root
	enter_public_folder
	mkfifo orders replies
	exec 5<>orders 6<>replies
	cp "$PROGRAMS/old-plugin.so" plugin.so
	background sh -c "exec $PROGRAMS/plugin_host $PWD/plugin.so <orders >replies"
	tell load
	cp "$PROGRAMS/new-plugin.so" next && mv next plugin.so
	start_daemon "$pid" '[sampling]' 'rate = 500' '[service]' 'user = daemon'
	tell run && flush
	folded
	is_whole ';main;plugin_work;old_plugin' .
	lacks "$(cat stacks)" new_plugin
}

@test "files: a library that is replaced under an ordinary user's recording has its own names" {
	enter_public_folder "$PROGRAMS"/{plugin_host,old-plugin.so,new-plugin.so}
	as_user ./carom record -o store --interval 100ms -- sh -c 'cp old-plugin.so plugin.so
		{ echo load; sleep 1; cp new-plugin.so next; mv next plugin.so; echo run; } | ./plugin_host ./plugin.so'
	folded --process plugin_host
	is_whole ';main;plugin_work;old_plugin' 'plugin_work|plugin\.so'
	lacks "$(cat stacks)" new_plugin
}

@test "files: a program that is overwritten in place is not taken for the one before" {
	watch_shell '[sampling]' 'rate = 500'
	watched "cp $PROGRAMS/spin app && ./app 0.6"
	carom mark second
	watched "cat $PROGRAMS/01_split >app && ./app 0.6"
	flush
	[ "$(field '.rows[] | select(.name == "app").build_id' store --phase second --by object)" = "$(build_id app)" ]
	folded --phase second --process app
	is_whole ';main;work_' .
}

@test "files: a program in a chroot is named, with its lines" {
	needs_root
	mkdir -p jail/opt
	cp "$PROGRAMS/02_static" jail/opt/app
	carom record -o store -- chroot jail /opt/app 0.5
	folded --process app
	is_whole ';main;caller_[27]5;sort_items;' .
	contains "$(carom report store --by line)" 02_qsort_chain.c:
}

@test "files: any bytes in a path lead to the program, also when it ran before the recorder" {
	name=$'odd\nname \xff (deleted) \\012'
	cp "$PROGRAMS/spin" "$name"
	background "./$name" 600
	carom record -o store -p "$pid" --duration 500ms
	folded
	is_whole ';main;spin' .
}

# start_dead_mount: ./net has a spinning program, and answers until $server is stopped.
start_dead_mount() {
	[ -c /dev/fuse ] || skip "needs /dev/fuse"
	need_packages bindfs
	mounted net
	mkdir source
	cp "$PROGRAMS/spin" source/remote
	background bindfs -f -o attr_timeout=0,entry_timeout=0 source net
	server=$pid
	eventually test -e net/remote
}

# bats test_tags=full
@test "files: a mount that stops answering stops neither the service nor the others' stacks" {
	start_dead_mount
	watch_shell '[sampling]' 'rate = 200' '[store]' 'interval = 200ms'
	watched_for_good net/remote 600
	eventually has '.rows[0].name == "spin"' store --process remote
	kill -STOP "$server"
	carom mark dead
	watched "$PROGRAMS/01_split 1.5"
	flush
	daemon_status '.lost == 0'
	stop_daemon
	kill -CONT "$server"
	folded --phase dead --process 01_split
	is_whole ';_start;.*;main;work_' .
	has '.samples > 20 and .rows[0].name == "spin"' store --phase dead --process remote
}

# bats test_tags=full
@test "files: a recording that meets a dead mount ends on time, and reads it when it answers again" {
	start_dead_mount
	background net/remote 600
	target=$pid
	eventually grep -q net/remote "/proc/$target/maps"
	sleep 0.5
	kill -STOP "$server"
	timeout 60 "$CAROM" record -o store -p "$target" --duration 500ms
	has '.samples > 20 and (.notes | any(test("did not answer")))' store
	start_daemon "$target" '[store]' 'interval = 200ms'
	eventually daemon_status '.samples > 20'
	kill -CONT "$server"
	eventually has '.rows | any(.name == "spin")' store
}

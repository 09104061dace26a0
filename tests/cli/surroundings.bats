#!/usr/bin/env bats
# Reloads, removed stores, hang-ups and the outputs of commands lose nothing.
# shellcheck disable=SC2154 # the helpers set $pid and $daemon

load ../helpers
load stores

setup_file() {
	PROGRAMS=$(workloads)
	export PROGRAMS
}

# watch_spin [SETTING_LINE...]
watch_spin() {
	background "$PROGRAMS/spin" 600
	target=$pid
	start_daemon "$target" "$@"
}

# refused_reload REASON SETTING_LINE...: --check and a reload both say so.
refused_reload() {
	printf '%s\n' "${@:2}" '[store]' 'max_size = 256KiB' >caromd.conf
	run -1 "$CAROMD" --check --config caromd.conf
	contains "$output" "$1"
	: >log
	kill -HUP "$daemon"
	eventually grep -qa '; sampling' log
	contains "$(tr -d '\0' <log)" "$1" 'old settings stay'
}

@test "reload: one that is refused applies none of its settings, and --check finds it" {
	awk 'BEGIN { srand(1); print "> store"; for (i = 0; i < 60; i++) { print "@ seconds=10"
		for (k = 0; k < 1000; k++) print "early;main;f" int(rand() * 1e9) " 1" } }' | make_stores
	holds "$(store_bytes store) > 300000"
	watch_spin '[store]' 'interval = 100ms'
	refused_reload 'timer mode' '[sampling]' 'mode = timer' 'events = cpu-clock, rffffffffffffffff'
	refused_reload 'only with a restart' '[service]' 'user = somebody-else'
	refused_reload 'only with a restart' '[counters]' 'processes = app'
	carom mark --end
	daemon_status '.store_limit_bytes == 64 * 1048576'
	has '.samples == 60000 and (.rows | all(.name != "[cut]"))' store --process early
}

@test "store: the daemon makes it, with its parents, and again after it was removed" {
	needs_root
	PUBLIC=$(mktemp -d)
	chmod 755 "$PUBLIC"
	cd "$PUBLIC"
	export CAROM_SOCKET=$PWD/run/carom/socket
	background "$PROGRAMS/spin" 600
	printf '%s\n' '[service]' 'user = daemon' '[store]' 'interval = 100ms' >conf
	background "$CAROMD" --config conf --store data/a/store --socket "$CAROM_SOCKET" --pid "$pid" 2>log
	for removed in data/a/store data 'data/a/store/*' ''; do
		eventually has '.samples > 0' data/a/store
		[ "$(stat -c '%U %a' data/a/store)" = 'daemon 750' ]
		# shellcheck disable=SC2086 # one is a pattern
		rm -rf $removed
	done
	[ "$(grep -c 'was removed' log)" -ge 3 ]
	eventually carom status
}

@test "status: it exits with 1 while history is not being written" {
	mkdir home
	cd home
	watch_spin '[store]' 'interval = 100ms'
	carom status
	kill -STOP "$daemon"
	rm -r store && touch store
	kill -CONT "$daemon"
	eventually eval '! carom status >/dev/null'
	run -1 carom status --format json
	contains "$output" 'not being written' '"store_problem": "'
	rm store
	eventually carom status
	eventually has '.samples > 0' store
}

@test "outputs: no command replaces the service's store, running or not" {
	watch_spin
	eventually daemon_status '.samples > 5'
	stop_daemon
	echo $'> other\n@ seconds=1\napp;main 1' | make_stores
	for command in 'record -o store -- true' 'merge other -o store' "flame other -o $(echo store/*.seg)"; do
		# shellcheck disable=SC2086 # it is several words
		run -1 carom $command
		contains "$output" 'name another'
	done
	mv store other.old
	run -1 carom record -o other -- true
	has '.samples > 5' other.old
}

@test "outputs: no command replaces one of its inputs, under any name" {
	cp "$PROGRAMS/spin" app
	carom record -o store -- ./app 0.3
	carom pack store -o pack
	ln -s pack link
	echo profile >instrumented
	sha256sum app pack instrumented store/* >sums
	for command in 'pgo store --binary app -o app' 'pgo store --binary app -o x --order ./app' \
		'pgo store --binary app -o x --order ./x' 'flame store -o app' 'flame pack -o pack' \
		'pgo store --binary app --compare instrumented -o instrumented' 'export pack -o link' \
		'pack pack -o ./pack' 'diff store pack --flame pack' \
		'counters --dump instrumented@1000 --binary app -o instrumented'; do
		# shellcheck disable=SC2086 # it is several words
		run ! carom $command
		grep -E 'would (be lost|destroy an input)' <<<"$output"
	done
	sha256sum --check sums
}

@test "outputs: a replaced file or store keeps its mode" {
	umask 022
	carom record -o store -- "$PROGRAMS/spin" 0.1
	install -m 600 /dev/null pack
	carom pack store -o pack
	chmod 700 store
	carom record -o store -- true
	[ "$(stat -c %a pack store | xargs)" = '600 700' ]
}

# bats test_tags=full
@test "outputs: the folder is synced after a file is replaced" {
	need_packages strace
	echo $'> store\n@ seconds=1\napp;main 1' | make_stores
	mkdir out
	strace -o calls -y -e trace=fsync,/rename "$CAROM" pack store -o out/pack
	grep -A1 '^rename' calls | grep "^fsync(.*<$PWD/out>)"
}

@test "pack: with --process it names no other process" {
	make_stores <<'END'
> store
@ seconds=10
wanted;main;work 100
secret;hidden_main;hidden_work 900
END
	carom pack store --process wanted -o pack
	contains "$(carom report store --by process)" secret
	said=$(carom report pack --by process && carom flame pack -o -)
	contains "$said" wanted
	lacks "$said" secret
	lacks "$said" hidden_work
}

@test "record: under nohup it outlives the hang-up, and otherwise ends with it" {
	background "$PROGRAMS/spin" 600
	target=$pid
	background nohup "$CAROM" record -p "$target" --interval 100ms -o store >log 2>&1
	eventually has '.samples > 0' store
	kill -HUP "$pid"
	seconds=$(field .seconds store)
	eventually has ".seconds > $seconds + 0.5" store
	kill "$pid" && wait "$pid"
	background "$CAROM" record -p "$target" --interval 100ms -o second >log 2>&1
	eventually has '.samples > 0' second
	kill -HUP "$pid" && wait "$pid"
}

@test "record: the timer takes the place of cycles, not of the first event" {
	carom record -o store --mode timer -e page-faults,cycles -- "$PROGRAMS/02_qsort_chain" 0.2
	has '.event == "page-faults"' store
	has '.samples > 20' store --event cpu-clock
}

#!/usr/bin/env bats
# caromd without systemd, on processes of the test's own.
# shellcheck disable=SC2154 # the helpers set $pid and $daemon

load ../helpers

setup_file() {
	need_packages socat
	PROGRAMS=$(workloads)
	export PROGRAMS
}

# watch_spin [SETTING_LINE...]
watch_spin() {
	background "$PROGRAMS/spin" 600
	target=$pid
	start_daemon "$target" "$@"
}

reload() {
	printf '%s\n' "$@" >caromd.conf
	: >log
	kill -HUP "$daemon"
	eventually grep -qa '; sampling' log
}

@test "daemon: with no settings it samples at 100 Hz with stacks, into 64 MiB" {
	watch_spin
	eventually daemon_status '.samples > 20'
	daemon_status ".rate == $(true_rate 100) and .store_limit_bytes == 64 * 1048576 and .cpu_budget_percent == 1"
	run -0 carom status
	contains "$output" Mode Rate lost CPU Memory 'a day' Oldest
	stop_daemon
	[ ! -e socket ]
	carom report store --format folded >stacks
	holds "$(share ';main;spin' stacks) > 80"
}

@test "daemon: views have the interval that is not yet written, and name the store that they read" {
	watch_spin '[store]' 'interval = 1m'
	eventually daemon_status '.samples > 20'
	has '.samples > 20 and (.source | endswith("/store")) and (.notes | join("") | contains("open interval") | not)' --since 5m
	seen=$(field .samples store)
	contains "$(carom timeline)" spin "from $PWD/store"
	cp -r store copy
	has ".samples < $seen" copy
	carom record -- true
	run -1 carom report --until '1h' --since 2h -v
	contains "$output" "this reads ./carom.data, not the service's history; to read that, name $PWD/store"
	stop_daemon
	has ".samples >= $seen and (.notes | join(\"\") | contains(\"twice\") | not)" store
	start_daemon "$target"
	run -1 carom flame -o flame.html --until "@$(field '.start + 0.01' store)"
	contains "$output" 'the service has that period' 'nothing was recorded'
}

@test "daemon: the firmware's version is from os-release, unless a setting overrides it" {
	watch_spin
	eventually daemon_status '.samples > 0'
	reload '[store]' 'firmware = 1.5 beta'
	eventually has '.samples > 0' store --firmware '1.5*'
	# shellcheck disable=SC1091
	own=$(. /etc/os-release && echo "${IMAGE_VERSION:-${VERSION_ID:-${BUILD_ID:-[none]}}}")
	[ "$(field '.rows[].name' store --by firmware | sort)" = "$(printf '%s\n' '1.5 beta' "$own" | sort)" ]
}

@test "daemon: a second one is refused, and a dead one blocks nothing" {
	watch_spin
	run -1 "$CAROMD" --config caromd.conf --store store --socket other --pid "$target"
	contains "$output" 'another process is writing'
	run -1 "$CAROMD" --config caromd.conf --store other --socket socket --pid "$target"
	contains "$output" 'another daemon is listening'
	daemon_status ".pid == $daemon"
	kill -9 "$daemon"
	wait "$daemon" || true
	run -1 carom status
	contains "$output" caromd
	start_daemon "$target"
	daemon_status ".pid == $daemon"
}

@test "daemon: a reload applies good settings, and keeps the old ones after bad ones" {
	watch_spin '[sampling]' 'rate = 200'
	reload '[sampling]' 'rate = 300' '[store]' 'max_size = 1M'
	daemon_status '.configured_rate == 300 and .store_limit_bytes == 1048576'
	reload '[sampling]' 'rate = 400' 'stack_size = plenty'
	contains "$(tr -d '\0' <log)" caromd.conf:3 plenty 'old settings stay'
	# This one is only found wrong by the kernel.
	reload '[sampling]' 'rate = 500' 'events = cpu-clock, rffffffffffffffff' 'mode = timer'
	contains "$(tr -d '\0' <log)" rffffffffffffffff 'old settings stay'
	samples=$(daemon_status .samples)
	eventually daemon_status ".configured_rate == 300 and .samples > $samples"
}

@test "daemon: a wrong key or value names the file and the line" {
	while IFS='|' read -r text message; do
		printf '# settings\n%b\n' "$text" >bad.conf
		run -1 "$CAROMD" --check --config bad.conf
		contains "$output" bad.conf:3 "$message"
	done <<'END'
[sampling]\nrat = 5|'rat'
[sampling]\nrate = -5|'-5'
[sampling]\nrate 5|key = value
[sampling]\nevents = cylces|'cylces'
[sampling]\ncall_stacks = maybe|yes or no
[sampling]\nmax_size = 1M|[store]
[store]\nmax_size = 64|unit
[store]\ninterval = 2h|2h
[store]\npath = data|must start with '/'
[store]\n# old Mac\rinterval = 1s|CR alone
[shop]\nopen = yes|[shop]
END
	run -1 "$CAROMD" --check --config missing.conf
	contains "$output" missing.conf
}

@test "daemon: CRLF, a BOM, letter case and spacing do not matter" {
	watch_spin $'\xef\xbb\xbf[ Sampling ]\r' $'\tRATE=\xc2\xa00.25 kHz  # note\r' $'  CPU-Budget =  50 %\r' \
		$'\r' $'[STORE]\r' $'Max Size = "2 mib"\r'
	daemon_status '.configured_rate == 250 and .cpu_budget_percent == 50 and .store_limit_bytes == 2097152'
}

@test "daemon: the example configuration is valid with every line switched on" {
	sed -E 's/^#([a-z_]+ = )/\1/' "$TOP/daemon/caromd.conf" >all.conf
	grep -q '^rate' all.conf
	"$CAROMD" --check --config all.conf
}

@test "daemon: marks divide the history into phases" {
	mkfifo next
	background sh -c "read -r line <next; '$PROGRAMS/spin' 0.3; echo >next
		read -r line <next; '$PROGRAMS/01_split' 0.3; echo >next; exec sleep 600"
	start_daemon "$pid" '[sampling]' 'rate = 500'
	for phase in start-up 'steady state'; do
		carom mark "$phase"
		echo >next
		read -r <next
	done
	daemon_status '.phase == "steady state"'
	stop_daemon
	has '[.rows[].name] | contains(["spin"]) and (contains(["01_split"]) | not)' store --by process --phase start-up
	has '[.rows[].name] | contains(["01_split"]) and (contains(["spin"]) | not)' store --by process --phase 'steady*'
	run -1 carom report store --phase idle
	contains "$output" start-up
}

@test "daemon: silent, slow and malformed clients do not stall it" {
	watch_spin '[sampling]' 'rate = 1000' 'cpu_budget = none'
	mkfifo silence
	exec 8<>silence
	for _ in $(seq 40); do background socat -u PIPE:silence UNIX-CONNECT:socket 2>/dev/null; done
	# This one asks for a stream and never reads it.
	background socat -u - UNIX-CONNECT:socket < <(echo watch && exec cat silence 3>&- 8>&-)
	for request in 'nonsense' 'mark a,b' $'\xff\x1b' "$(printf 'x%.0s' {1..255})"; do
		run socat - UNIX-CONNECT:socket <<<"$request"
		[[ $output == error\ * ]]
	done
	head -c 100000 "$CAROM" | socat -u - UNIX-CONNECT:socket || true
	samples=$(daemon_status .samples)
	eventually daemon_status ".samples > $samples + 100"
	exec 8>&-
	stop_daemon
}

@test "daemon: it leaves root, splits its capabilities, and admits only its group" {
	needs_root
	enter_public_folder
	watch_spin '[service]' 'user = daemon' '[store]' 'interval = 100ms'
	child=$(cat "/proc/$daemon/task/$daemon/children")
	[ "$(awk '/^Uid:/ { print $3 }' "/proc/$daemon/status" "/proc/${child% }/status" | sort -u)" = "$(id -u daemon)" ]
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -gt 2 ] ||
		grep -qP '^CapPrm:\t0000004400000000$' "/proc/$daemon/status"
	grep -qP '^CapPrm:\t0000010000080004$' "/proc/${child% }/status"
	# The target is root's, so its names prove that the child opened its files.
	eventually has '.rows[0].name == "spin"' store
	run -1 as_user ./carom status
	contains "$output" group
	run -1 as_user ./carom report store
	contains "$output" 'Permission denied'
	member=(setpriv --reuid=65534 --regid=65534 --groups daemon)
	"${member[@]}" ./carom status
	"${member[@]}" ./carom report store
	run -1 "${member[@]}" touch store/intruder
}

@test "daemon: past its CPU budget it lowers the rate, and records that" {
	needs_root
	watch_spin '[sampling]' 'rate = 4000' 'cpu_budget = 0.001%' '[store]' 'interval = 500ms'
	eventually daemon_status '.rate <= 2000 and .configured_rate == 4000'
	eventually has '.notes | any(test("lowered to keep within the CPU budget"))' store
}

@test "daemon: after the rings overflow, the loss is stored and the maps are read again" {
	needs_root
	background "$PROGRAMS/thread_burst" "$PROGRAMS/spin" 600 >progress
	target=$pid
	eventually grep -q waiting progress
	start_daemon "$target" '[sampling]' 'rate = 1000' 'cpu_budget = none' '[store]' 'interval = 200ms'
	carom mark burst
	kill -STOP "$daemon"
	kill -USR1 "$target"
	eventually grep -q /spin "/proc/$target/maps"
	kill -CONT "$daemon"
	eventually has '.rows | any(.name == "spin" and .self > 20)' store
	carom mark calm
	eventually has '.samples > 20' store --phase calm
	has '.lost > 0 and (.notes | any(test("records were lost")))' store --phase burst
	has '.lost == 0 and (.notes | any(test("records were lost")) | not)' store --phase calm
	holds "$(self spin store --phase calm) > 80"
	# A second loss is counted, and not logged.
	lost=$(daemon_status .lost)
	kill -STOP "$daemon"
	ticks() { awk '{ print $14 }' "/proc/$target/stat"; }
	has_run_past() { [ "$(ticks)" -gt "$1" ]; }
	eventually has_run_past $(($(ticks) + 50))
	kill -CONT "$daemon"
	eventually daemon_status ".lost > $lost"
	[ "$(grep -c 'were lost' log)" -eq 1 ]
}

@test "daemon: a program that was renamed over and its successor each have their own build and names" {
	cp "$PROGRAMS/09_replaced_binary" first && cp "$PROGRAMS/09_replaced_binary.v2" second
	cp first app
	# shellcheck disable=SC2016 # that shell expands them
	background sh -c 'setpriv --pdeathsig KILL ./app 1200 & until grep -qs "$PWD/app" /proc/$!/maps; do sleep 0.01; done
		cp second next && mv next app && exec ./app 1200'
	eventually grep -q "$PWD/app" "/proc/$pid/maps"
	start_daemon "$pid" '[sampling]' 'rate = 500' '[store]' 'interval = 200ms'
	eventually has '[.rows[] | select(.self > 20)] | length == 2' store
	stop_daemon
	rm app
	for build in first:really_ran second:never_ran; do
		id=$(readelf -n "${build%:*}" | awk '/Build ID/ { print $3 }')
		has "[.rows[] | select(.name == \"${build#*:}\") | [.object, .path, .build_id]] == [[\"app\", \"$PWD/app\", \"$id\"]]" \
			store --debug-dir second
	done
}

@test "daemon: workers of an older server have its maps, and every sample that was taken is in a row" {
	background "$PROGRAMS/forking_server" 2 go
	server=$pid
	start_daemon "$server" '[sampling]' 'rate = 500' 'cpu_budget = none'
	touch go
	wait "$server"
	taken=$(daemon_status .samples)
	stop_daemon
	carom report store --format folded >stacks
	holds "$(share ';_start;.*;main;.*file_work' stacks) > 15 && $(share '\[anon\]' stacks) > 15"
	holds "$(share 'file_work|\[anon\]' stacks) > 95"
	# The daemon's count is made before any name is looked for; test_recorder.c starts from the rings.
	holds "$(field '[.rows[].self] | add' store) == $taken && $taken > 100"
}

@test "daemon: broken and hostile mapped files neither stop it nor lead it elsewhere" {
	gcc -O1 "$TOP/tests/cli/programs/run_mapped.c" -o run_mapped
	mkdir files
	tee files/{1..60} <"$PROGRAMS/spin" >/dev/null
	cp "$PROGRAMS/01_split" secret
	mkfifo go trap
	background sh -c 'read -r line <go; ./run_mapped files/*; echo >go; exec sleep 600'
	start_daemon "$pid" '[sampling]' 'rate = 1000' 'cpu_budget = none'
	echo >go
	read -r <go
	daemon_status '.samples > 20'
	stop_daemon
	run -0 field '.rows[].build_id' store --by object
	contains "$output" "$(readelf -n "$PROGRAMS/spin" | awk '/Build ID/ { print $3 }')"
	lacks "$output" "$(readelf -n secret | awk '/Build ID/ { print $3 }')"
}

# bats test_tags=full
@test "daemon: 200 kills at random moments lose no finished interval and never pass the cap" {
	background "$(lua host gcc -O2 -g)" "$WORKLOADS/mix.lua" 1000000 >/dev/null
	target=$pid
	# Without the kernel's symbols to read, it starts at once, and the kills find it at work.
	start_daemon "$target" '[sampling]' 'rate = 10000' 'events = cpu-clock:u' 'cpu_budget = none' \
		'[store]' 'interval = 100ms' 'max_size = 256KiB'
	# What the daemon has not yet written does not count.
	export CAROM_SOCKET=$PWD/none
	eventually has '.samples > 0' store --by process
	samples=1
	for _ in $(seq 200); do
		sleep "0.$(printf %03d $((RANDOM % 200)))"
		kill -9 "$daemon"
		wait "$daemon" 2>/dev/null || [ $? -eq 137 ]
		[ "$(store_bytes store)" -le $((256 * 1024)) ]
		background "$CAROMD" --config caromd.conf --store store --socket socket --pid "$target" 2>log
		daemon=$pid
		before=$samples
		samples=$(field .samples store --by process)
		[ "$samples" -ge "$before" ]
	done 2> >(grep -v Killed >&2)
	has_roll_up store
}

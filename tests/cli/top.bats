#!/usr/bin/env bats
# carom top in tmux. The whole system is sampled only on the board: see tests/board/top.bats.
# shellcheck disable=SC2154 # the helpers set $pid and $daemon

load ../helpers
load ../screen

# gather STORE SAMPLES RECORD_ARGUMENT...: on a busy machine, the workload needs longer for as many.
gather() {
	local seconds
	for seconds in 0.2 0.3 1 3 10 30 60; do
		carom record --append -o "$1" "${@:3}" $seconds
		! has ".samples >= $2" "$1" || return 0
	done
	return 1
}

setup_file() {
	need_packages tmux ncurses-base
	PROGRAMS=$(workloads)
	export PROGRAMS STORES=$BATS_FILE_TMPDIR
	cd "$STORES" || return
	objcopy --redefine-sym "spin=größe_$(printf '漢%.0s' {1..60})" "$PROGRAMS/spin" '%s%n*'
	gather sort 300 -- "$PROGRAMS/02_qsort_chain"
	gather deep 100 -- "$PROGRAMS/03_deep_recursion"
	gather stripped 50 -- "$PROGRAMS/02_stripped"
	gather split 200 -e cpu-clock,task-clock -- "$PROGRAMS/01_split"
	gather odd 200 -- "$PROGRAMS/13_odd_names"
	gather odd $(($(field .samples odd) * 2)) -- './%s%n*'
}

teardown() {
	screen_close
	end_background
}

# start_top 'VARIABLES' ARGUMENT...: under a shell that, unlike an interactive one, repairs nothing.
start_top() {
	[ -n "${SCREEN_SOCKET:-}" ] || screen_open 80 24
	rm -f status top.pid
	cat >start <<END
trap : INT
ulimit -c 0
stty -g >modes.before
env -u NO_COLOR TERM=tmux-256color LC_ALL=C.UTF-8 $1 sh -c 'echo \$\$ >top.pid; exec carom top "\$@"' sh $(printf '%q ' "${@:2}")
result=\$?
stty -g >modes.after
echo \$result >status
END
	type_line 'clear; sh start'
}

terminal_is() { [ "$(screen_do display -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}')" = "$1" ]; }

# ends_with STATUS: and leaves the terminal as it found it.
ends_with() {
	eventually test -s status
	[ "$(cat status)" = "$1" ]
	cmp modes.before modes.after
	eventually terminal_is '0 1 0'
}

# A process that runs each command written to ./orders. Its ID is left in $target.
start_target() {
	mkfifo orders finished
	# shellcheck disable=SC2016
	PATH=$PROGRAMS:$PATH background sh -c 'while read -r job <orders && [ "$job" ]; do $job; echo >finished; done'
	target=$pid
}

work() { echo "$*" >orders && read -r <finished; }

work_shows() { work "$1" && screen_has "${@:2}"; }

has_ended() { ! grep -qs '^State:.[^Z]' "/proc/$1/status"; }

@test "top: a store's rows, callers and callees have the report's figures" {
	start_top '' "$STORES/sort"
	see '^>.* compare_items$' 'CPU[0-9]+ +\[.*\] +[0-9]+%' \
		"cpu-clock, timer mode, $(true_rate 1000) Hz: $(field '"\(.samples) samples .* \(.lost) lost"' "$STORES/sort")"
	near "$(shown compare_items)" "$(self compare_items "$STORES/sort")" 0.06
	press / S o r t _ i Enter Enter
	see 'Calls of sort_items' '^>.* sort_items$'
	[[ $SCREEN == *Callers*caller_75*caller_25*Callees*qsort* ]]
	near "$(shown caller_25 2)" "$(field '.rows[] | select(.name == "caller_25").total_percent' "$STORES/sort")" 0.06
	press Down Down Enter
	see 'Calls of caller_25'
	[[ $SCREEN == *Callers*main*Callees*sort_items* ]]
	# Only what caller_25 called, not all of sort_items.
	holds "$(shown sort_items 2) <= $(shown caller_25 2)"
	press Left
	see 'Calls of sort_items' '^>.* caller_25$'
	press Escape
	see '^ Functions .*filter: Sort_i' '!compare_items'
	press Escape
	see '!filter:' '^>.* sort_items$'
	press q
	ends_with 0
}

@test "top: recursion counts once" {
	start_top '' "$STORES/deep"
	see deep_leaf
	press / r e c u r s e Enter Enter
	see 'Calls of recurse'
	[[ $SCREEN == *Callers*recurse*Callees*recurse* ]]
	[ "$(grep -cE ' (9[0-9]|100)\.[0-9]% +[0-9]+ .* recurse$' <<<"$SCREEN")" = 3 ]
}

@test "top: rows by process, thread, unit and object open into their own functions" {
	start_top '' --by process "$STORES/sort" "$STORES/split" --event cpu-clock
	see '^ Processes' 01_split 02_qsort_chain
	near "$(shown 01_split)" "$(self 01_split --by process "$STORES/sort" "$STORES/split")" 0.06
	press / 0 1 Enter Enter
	see 'Functions in process 01_split' work_60 '!compare_items'
	near "$(shown work_60)" "$(self work_60 "$STORES/split")" 0.06
	press o / l i b c . Enter Enter
	see 'Functions in object libc.so.6' qsort '!work_60'
	press t
	see '^ Threads' 01_split
	press Tab
	see '^ Units' '^>100.0%'
	press Enter
	see 'Functions in unit' work_60 compare_items
}

@test "top: sorts, filters, switches events and explains its keys" {
	start_top '' "$STORES/split"
	see '^ cpu-clock' work_10
	press / w o r k _ x
	see 'No row matches'
	press BSpace Enter
	see 'filter: work_, by self' '!main'
	[[ $SCREEN == *work_60*work_10* ]]
	press s s
	see 'by name'
	[[ $SCREEN == *work_10*work_30*work_60* ]]
	press e
	see '^ task-clock'
	near "$(shown work_30)" "$(self work_30 --event task-clock "$STORES/split")" 0.06
	press e '?'
	see 'Enter, Right +callers and callees' 'Self is the share'
	press q
	see '^ cpu-clock' work_60
}

@test "top: a vt100 gets plain ASCII at 80x24, even in a UTF-8 locale and with no known size" {
	screen_open 80 24
	type_line 'stty rows 0 cols 0; unset LINES COLUMNS'
	screen_do pipe-pane "cat >$PWD/bytes"
	start_top TERM=vt100 "$STORES/odd"
	see '^>.* gr\\xc3\\xb6.*~$' 'CPU0 +\[#*' ' s sort$'
	[[ $(tail -n 1 <<<"$SCREEN") == ' ? help q quit'* ]]
	# As a terminal sends it that ignores the keypad mode.
	screen_do send-keys -l $'\033[B'
	see '^ .* gr\\xc3' '^>'
	press q
	ends_with 0
	eventually grep -q help bytes
	run -1 env LC_ALL=C grep -aP '[\x80-\xff]|\x1b\[[0-9;]*3[0-9]m' bytes
}

@test "top: a colour terminal gets colour and UTF-8, unless told otherwise" {
	start_top '' "$STORES/odd"
	see '^>.* größe_(漢)+…$' '█|▌'
	contains "$(screen_do capture-pane -pe)" $'\033[36m'
	press / ö ß BSpace Enter
	see 'filter: ö,' größe '!bold'
	press q
	ends_with 0
	start_top NO_COLOR=1 --ascii "$STORES/odd"
	see 'gr\\xc3' '!█|▌'
	lacks "$(screen_do capture-pane -pe)" $'\033[36m'
}

@test "top: hostile names stay text" {
	start_top '' "$STORES/odd"
	see ' \\x1b\[31mred\\x0aline\\xff$' ' </script><b>bold</b>&amp;$' ' %s%n\* +größe'
	press / r e d '\;' BSpace Enter Enter
	see 'Calls of \\x1b\[31mred\\x0aline\\xff'
	press t
	see ' \\x1b\[31m\\x0a\\x09\\xff$' ' x;y\) R 1 \(z$'
	# A name is no pattern.
	press p / % Enter Enter
	see 'Functions in process %s%n\*' größe '!bold'
}

@test "top: code without names shows as object+offset, with a remedy that works" {
	start_top '' "$STORES/stripped"
	see '^>.* 02_stripped\+0x[0-9a-f]+$' 'No names for [0-9]+%; give --sysroot or --debug-dir for 02_stripped'
	press n
	see 'build ID|ID [0-9a-f]{40}' 'Tried:'
	press x q
	ends_with 0
	start_top '' "$STORES/stripped" --debug-dir "$PROGRAMS/02_qsort_chain"
	see '^>.* compare_items$' '!debug-dir for 02_stripped'
}

@test "top: follows the terminal's size, and keeps the cursor in sight" {
	start_top '' "$STORES/sort" --sort name
	see ' s sort$'
	press End
	screen_do resize-window -x 130 -y 50
	see '^.{110,}by name$' '^>'
	last=$(awk '/^>/ { print $NF }' <<<"$SCREEN")
	[ "$last" ]
	screen_do resize-window -x 12 -y 3
	see '^top needs'
	screen_do resize-window -x 60 -y 10
	see "^>.* ${last:0:12}" '^.{52}by name$' '!compare_items'
	press Home
	see '^>' "! ${last:0:12}"
}

@test "top: restores the terminal whichever signal ends it" {
	for signal in TERM HUP QUIT SEGV ABRT USR1; do
		start_top '' "$STORES/sort"
		see compare_items
		terminal_is '1 0 1'
		kill -"$signal" "$(cat top.pid)"
		ends_with $((128 + $(kill -l $signal)))
	done
	start_top TERM=vt100 "$STORES/sort"
	see compare_items
	press C-c
	ends_with 130
}

@test "top: gives the terminal back while suspended, and ends when the terminal goes" {
	screen_open 80 24
	type_line "sh -c 'echo \$\$ >top.pid; trap \"\" HUP; exec carom top $STORES/sort'"
	see compare_items
	press C-z
	see Stopped '!compare_items'
	terminal_is '0 1 0'
	type_line fg
	see compare_items
	press p
	see '^ Processes'
	screen_close
	eventually has_ended "$(cat top.pid)"
}

@test "top: samples a process by itself, forgets old samples, pauses, and outlives it" {
	start_target
	start_top '' -p "$target" -F 200 --window 2s
	see "sampling process $target" "timer mode, $(true_rate 200) Hz" 'No samples'
	echo 01_split 60 >orders
	see '^>.* work_60$'
	press Space
	see PAUSED work_60
	paused=$SCREEN
	kill "$(xargs <"/proc/$target/task/$target/children")"
	read -r <finished
	work spin 0.2
	sleep 2.5
	[ "$(screen_text)" = "$paused" ]
	press Space
	see '!PAUSED' '!work_60'
	work 02_qsort_chain 0.5
	echo >orders
	see "Process $target has ended" compare_items
	press q
	ends_with 0
}

@test "top: says how much was lost while it could not keep up" {
	start_target
	start_top '' -p "$target" -F 10000 --stack-size 64k
	see 'timer mode'
	kill -STOP "$(cat top.pid)"
	work spin 0.5
	kill -CONT "$(cat top.pid)"
	eventually work_shows 'spin 0.2' ' [1-9][0-9]* lost$'
}

@test "top: attaches to the service, applies selectors, and waits for a service that restarts" {
	start_target
	start_daemon "$target" '[sampling]' 'rate = 500' 'cpu_budget = none' '[store]' 'board = bench7'
	start_top '' --socket "$CAROM_SOCKET" --process '0*' --window 1m
	see 'caromd on bench7' "timer mode, $(true_rate 500) Hz"
	carom mark update
	work spin 0.3
	eventually work_shows '01_split 0.3' 'phase update' work_60
	screen_has '! spin$'
	stop_daemon
	see 'Reconnecting: caromd closed' work_60
	start_daemon "$target"
	see '!Reconnecting' "$(true_rate 100) Hz"
	eventually work_shows '02_qsort_chain 0.3' compare_items
	press q
	ends_with 0
	start_top "CAROM_SOCKET=$CAROM_SOCKET" --phase update --process spin
	see '^>.* spin$' '!work_60'
}

@test "top: mistakes are named, and leave the terminal alone" {
	run -1 carom top "$STORES/sort"
	contains "$output" 'needs a terminal' 'carom report'
	run -2 carom top -p $$ "$STORES/sort"
	contains "$output" '-p is for a live view'
	run -2 carom top -p $$ --window 2h
	contains "$output" 'from 1s to 1m'
	screen_open 200 24
	while IFS='|' read -r variables arguments message; do
		# shellcheck disable=SC2086
		start_top "$variables" $arguments
		ends_with 1
		see "$message"
	done <<END
TERM=unheard-of|$STORES/sort|'unheard-of' has no terminfo entry; try TERM=vt100
TERM=dumb|$STORES/sort|'dumb' cannot move its cursor
|$STORES/sort --event cycles|no samples of 'cycles'; --event can be: cpu-clock
|$STORES/sort --process absent|--process can be: 02_qsort_chain
|-p 2147483647|there is no process 2147483647
|-p $$ -e cyclez|cyclez
END
}

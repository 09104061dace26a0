#!/usr/bin/env bats
# carom timeline, on a real daemon's store and on invented histories written by the store's own code.
# shellcheck disable=SC2154 # bats sets $stderr, and the helpers set $pid and $daemon

load ../helpers
load vitals

setup_file() { build_write_load; }

# intervals 'BOARD BOOT PHASE' WALL_CLOCK UPTIME SECONDS COUNT PROCESS=PERCENT...
intervals() {
	WHO=$1 LOAD=${*:6} awk -v wall="$2" -v up="$3" -v each="$4" -v count="$5" 'BEGIN {
		for (i = 0; i < count; i++)
			printf "%s %.3f %.3f %s %s\n", ENVIRON["WHO"], wall + i * each, up + i * each, each, ENVIRON["LOAD"]
	}'
}

# An hour at 10%, but for ten seconds at 03:10:20.4.
spiky_hour() {
	intervals 'imx6 1 -' "$NIGHT.4" 100 10 62 player=8 logger=2
	intervals 'imx6 1 -' $((NIGHT + 620)).4 720 10 1 player=8 logger=2 backup=80
	intervals 'imx6 1 -' $((NIGHT + 630)).4 730 10 297 player=8 logger=2
}

# chart JQ_FILTER ARGUMENT...: of the first board.
chart() { carom timeline --format json "${@:2}" | whole_numbers | jq -cr ".boards[0] | $1"; }

# suggested ARGUMENT...: the processes and samples in the report that timeline suggests.
suggested() {
	eval "$(carom timeline "$@" | grep '^  carom report') --by process --format json" |
		jq -r '[.rows[] | "\(.name)=\(.self)"] | join(" ")'
}

@test "timeline: a short spike shows as its row's peak, and the suggested report holds it alone" {
	spiky_hour | write_load "it's a store"
	run -0 carom timeline "it's a store"
	contains "$output" 'imx6: load in percent of all cores, 5.0 min a row' $'\n2026-03-03\n' \
		'03:05:00  10%  10% |###                      | player 8%, logger 2%' \
		'03:10:00  13%  90% |###--------------------  | player 8%, backup 3%, logger 2%' \
		'Busiest: 90% for 10.0 s from 2026-03-03 03:10:20; backup 80%, player 8%, logger 2%'
	[ "$(grep -c '|' <<<"$output")" = 12 ]
	[ "$(suggested "it's a store")" = 'backup=80 player=8 logger=2' ]
	# 10% of four cores for an hour, and 80% for ten seconds.
	near "$(chart '[.rows[].cpu_seconds] | add' "it's a store")" 1472 0.1
}

@test "timeline: --since and --until zoom in, and --step sets the rows" {
	spiky_hour | write_load carom.data
	[ "$(chart '[.rows[].percent]' --since '2026-03-03 03:10:01' --until 03:10:40)" = '[10,10,90,10]' ]
	[ "$(chart '[.rows[].peak_percent]' --step '30 min')" = '[90,10]' ]
	[ "$(TZ=IST-5:30 chart '[.rows[] | .end - .start]' --step 1h)" = '[1800,1800]' ]
}

@test "timeline: marks, gaps and reboots break the rows, and a clock that went back reorders nothing" {
	{
		intervals 'imx6 1 -' "$NIGHT" 100 10 3 player=10
		intervals 'imx6 1 update' $((NIGHT + 30)) 130 10 3 opkg=50
		intervals 'imx6 1 -' $((NIGHT + 60)) 160 10 3 player=10
		intervals 'imx6 1 -' $((NIGHT + 690)) 790 10 3 player=20
		intervals 'imx6 2 -' $((NIGHT + 765)) 9 10 3 player=30
		intervals 'imx6 3 update' 9 9 10 3 player=40
	} | write_load carom.data
	run -0 carom timeline --step 1h
	contains "$output" '03:00:30 == mark: update' '03:01:00 == end of the phase' \
		'03:01:30 == gap: nothing was recorded for 10.0 min' \
		'03:12:00 == reboot: recording went on 45.0 s later' '== reboot: the clock went back by' \
		$'1970-01-01\n00:00:09'
	[ "$(chart '[.rows[] | .percent // .type] | join(" ")' --step 1h)" = \
		'10 mark 50 mark 10 gap 20 reboot 30 reboot mark 40' ]
	[ "$(chart '[.rows[] | .percent // .type] | join(" ")' --step 1h --phase update)" = 'mark 50 reboot mark 40' ]
}

@test "timeline: a consumer that starts late in a long row is found, and a scrap of an interval is no peak" {
	{
		intervals 'imx6 1 -' "$NIGHT" 0 10 100 a=5 b=5 c=5 d=5 e=5
		intervals 'imx6 1 -' $((NIGHT + 1000)) 1000 10 100 late=50
		intervals 'imx6 1 -' $((NIGHT + 2000)) 2000 0.01 1 carom=100
	} | write_load carom.data
	[ "$(chart '[.rows[0].consumers[0] | .process, .percent]' --step 1h)" = '["late",25]' ]
	[ "$(chart '[.rows[0].peak_percent, .busiest.percent]' --step 1h)" = '[50,50]' ]
}

@test "timeline: --process, --unit and --cpu reach beyond the five largest consumers" {
	intervals 'imx6 1 -' "$NIGHT" 0 10 6 a=20 b=15 c=10 d=9 e=8 small=3 | write_load carom.data
	[ "$(chart '.rows[0] | [.percent, .consumers[].process]' --process small)" = '[3,"small"]' ]
	[ "$(chart '.rows[0].percent' --unit b,c)" = 25 ]
	[ "$(chart '.rows[0].percent' --cpu 0)" = 28 ]
	[ "$(suggested --process 'sm*')" = small=3 ]
	run -1 carom timeline --process absent
	contains "$output" 'no samples match' '--process can be: a, b'
}

@test "timeline: each board has its own chart, and names stay text" {
	paste -d '\n' <(intervals 'left 1 -' "$NIGHT" 0 10 3 a=20) \
		<(intervals $'ri\033ght 2 \033[2J' "$NIGHT" 0 10 3 $'\033[31m\377=70') | write_load carom.data
	run -0 carom timeline
	contains "$output" 'left: load' 'ri\x1bght: load' 'mark: \x1b[2J' '\x1b[31m\xff 70%'
	lacks "$output" $'\033'
	lacks "$output" reboot
	[ "$(suggested --board 'ri*')" = '\x1b[31m\xff=70' ]
	[ "$(chart .board --board 'ri*')" = 'ri\x1bght' ]
}

@test "timeline: the suggestion works in the hour that comes twice, and for intervals under a second" {
	# 02:30 on 2026-10-25, for the first time.
	intervals 'imx6 1 -' 1792888200 0 10 1 twice=50 | write_load autumn
	[ "$(TZ=CET-1CEST,M3.5.0,M10.5.0/3 suggested autumn)" = twice=50 ]
	{
		intervals 'imx6 1 -' "$NIGHT" 0 0.2 2 calm=10
		intervals 'imx6 1 -' "$NIGHT.4" 0.4 0.2 1 brief=90
		intervals 'imx6 1 -' "$NIGHT.6" 0.6 0.2 2 calm=10
	} | write_load fine
	[ "$(suggested fine)" = brief=90 ]
	contains "$(carom timeline fine)" '03:00:00.4  90%'
}

@test "timeline: a spike is still found after its samples were rolled up" {
	{
		intervals 'imx6 1 -' "$NIGHT" 0 60 10 player=10
		intervals 'imx6 1 -' $((NIGHT + 600)) 600 60 1 backup=95
		intervals 'imx6 1 -' $((NIGHT + 660)) 660 60 2000 player=10
	} | write_load carom.data $((256 << 10))
	run -0 carom timeline
	contains "$output" 'Busiest: 95% for 60.0 s from 2026-03-03 03:10:00; backup 95%' 'were rolled up with'
	lacks "$output" gap
	[ "$(chart '[.rows[].percent]' --since '2026-03-03 03:09' --until 03:12)" = '[10,95,10]' ]
}

@test "timeline: mistakes are named" {
	spiky_hour | write_load store
	run -1 carom timeline store --since 2026-04-01
	contains "$output" 'nothing was recorded in that period; the data runs from 2026-03-03 03:00:00'
	run -1 carom timeline store --phase absent
	contains "$output" '--phase can be'
	run -1 carom timeline missing
	contains "$output" 'cannot open the store missing'
	run -2 carom timeline store --step 0s
	contains "$output" 'at least 100ms'
	run -2 carom timeline store --event cycles
	contains "$output" "give --event to 'carom report'"
}

has_spun() { [ "$(chart '[.rows[] | select(.phase == "work").consumers[]?.process] | index("spin") != null')" = true ]; }

@test "timeline: shows a running daemon's marks and consumers" {
	mkfifo go
	background sh -c "read -r line <go; $(workloads)/spin 0.5; echo >go; exec sleep 600"
	start_daemon "$pid" '[store]' 'interval = 200ms'
	carom mark work
	echo >go
	read -r <go
	carom mark --end
	eventually has_spun
	contains "$(carom timeline)" '== mark: work'
	contains "$(suggested)" spin=
}

@test "timeline: an interval that was never rolled up is not said to be" {
	run -0 carom timeline "$TOP/tests/stores/format-1"
	contains "$output" Busiest 'mark: steady'
	lacks "$output" 'rolled up'
}

@test "the timeline of 200 boards fits a screen, and leads to the worst moment" {
	for board in {1..200}; do
		echo "till$board 1 - $((NIGHT + board * 7200)) 100 10 ui=$((board == 77 ? 95 : 10))"
	done | write_load fleet
	run -0 carom timeline fleet
	holds "${#lines[@]} <= 20"
	contains "$output" '200 boards' ' 24  14%  95% |' 'till77: ui 95%' '--board till77'
	[ "$(awk '/\|$|\| till/ { sum += $3 } END { print sum }' <<<"$output")" = 200 ]
	[ "$(carom timeline fleet --all | grep -c Busiest)" = 200 ]
	contains "$(carom timeline fleet --board till1 --process ui)" 'till1: load'
}

@test "the busiest moment of an idle board is not 0%" {
	echo "imx6 1 - $NIGHT 100 10" | write_load idle
	contains "$(carom timeline idle)" 'Idle throughout'
	printf '%s\n' "imx6 1 - $NIGHT 100 10 ui=0.3" | write_load quiet
	contains "$(carom timeline quiet)" 'Busiest: 0.3%'
	lacks "$(carom timeline quiet)" $';\n'
}

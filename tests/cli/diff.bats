#!/usr/bin/env bats
# "carom diff". flame-page.bats has its page.
# shellcheck disable=SC2154 # bats sets $stderr

load ../helpers
load stores

# rows DIFF_ARGUMENT...: "name before after" for each, with a "?" after those within noise.
rows() {
	carom diff --format json "$@" 2>/dev/null | whole_numbers |
		jq -r '[.rows[] | "\(.name) \(.before) \(.after)\(if .noise then "?" else "" end)"] | sort | join(", ")'
}

make_day() {
	make_store day \
		'@ phase=idle' 'ui;main;draw 200' 'db;main;query 200' \
		'@ phase=busy' 'ui;main;draw 800' 'db;main;query 200' \
		'@ rate=1000' 'ui;main;draw 8000' 'db;main;query 2000'
}

@test "neither the rate nor the length of a recording is a change" {
	make_store slow @ 'app;main;a 600' 'app;main;b 400'
	make_store fast '@ rate=1000 seconds=30' 'app;main;a 18000' 'app;main;b 12000'
	[ "$(rows slow fast)" = 'a 60 60?, b 40 40?' ]
	[ "$(rows slow fast --normalize time)" = 'a 60 60?, b 40 40?' ]
	[ "$(rows slow fast --normalize none)" = 'a 60 180, b 40 120' ]
}

@test "the same change is noise in a few samples, and real in many" {
	make_store a @ 'p;x 50' 'p;y 50'
	make_store b @ 'p;x 60' 'p;y 40'
	make_store long_a '@ seconds=1000' 'p;x 5000' 'p;y 5000' 'p;old 1'
	make_store long_b '@ seconds=1000' 'p;x 6000' 'p;y 4000' 'p;new 1'
	[ "$(rows a b)" = 'x 50 60?, y 50 40?' ]
	run -0 carom diff a b --fail-above 2
	contains "$output" '50.0%   60.0%   +10.0     noise  x' '0 of 2 changed' 'too few samples to tell a growth of 2%'
	run -0 carom diff long_a long_b --fail-above '10.5 %'
	contains "$output" '+10.0      +20%  x' '2 of 4 changed'
	lacks "$output" 'too few'
	run -1 --separate-stderr carom diff long_a long_b --fail-above 9.5%
	contains "$stderr" '1 grew by more than --fail-above 9.5%' '+10.0 x'
}

@test "phases and periods of one store compare per second" {
	make_day
	[ "$(rows day --phase idle --vs --phase busy)" = 'draw 50 200, query 50 50?' ]
	[ "$(rows day --until '2026-03-01 00:00:10' --vs --since '2026-03-01 00:00:10')" = 'draw 50 200, query 50 50?' ]
	[ "$(rows day --process ui --phase idle --vs --phase busy)" = 'draw 100 400' ]
	[ "$(rows day --phase idle --vs --phase busy --by process)" = 'db 50 50?, ui 50 200' ]
	[ "$(rows day --phase idle --vs --phase busy --measure total)" = 'draw 50 200, main 100 250, query 50 50?' ]
	run -0 carom diff day --until '2026-03-01 00:00:15' --vs --since '2026-03-01 00:00:15'
	contains "$output" 'the 10.0 s from 2026-03-01 00:00:10 count on both sides'
	mv day carom.data
	run -0 carom diff --phase idle --vs --phase busy --normalize share
	contains "$output" '40.0% of one core' '100.0% of one core' 'the whole load changed by +150%'
}

@test "many small growths fail the check together" {
	mapfile -t small < <(seq -f 'p;f%g 100' 100)
	make_store a @ "${small[@]}"
	make_store b @ "${small[@]/% 100/ 120}"
	run -1 carom diff a b --normalize none --fail-above 5
	contains "$output" '+20.0 [all]' '70 more rows'
}

@test "two builds under different names compare by function" {
	sed 's/1 \* 37000/9 * 37000/' "$WORKLOADS/01_split.c" >slower.c
	mkdir symbols
	gcc -O1 -I"$WORKLOADS" slower.c -o symbols/app-2
	strip symbols/app-2 -o app-2
	SAMPLES=600 record_some one "$(workloads)/01_split" -F 4000
	SAMPLES=500 record_some two ./app-2 -F 3000
	run -1 --separate-stderr carom diff one two --debug-dir symbols --fail-above 20 --format json
	contains "$stderr" work_10
	[ "$(jq -c '.rows[0] | [.name, .noise, .before < 20, .after > 35]' <<<"$output")" = '["work_10",false,true,true]' ]
	run -0 carom diff one two
	contains "$output" 'after: ' 'have no name in' 'new  app-2 (no name)'
}

# build_app FLAGS...: over the last one, as make does.
build_app() { gcc -O2 -g -I"$WORKLOADS" "$WORKLOADS/01_split.c" -o app "$@"; }

@test "a recording keeps its names when the program is rebuilt, and the same work is no change" {
	build_app -Wl,--build-id=0x01
	SAMPLES=300 record_some old ./app
	build_app -Wl,--build-id=0x02
	SAMPLES=300 record_some new ./app
	[ "$(field '.rows[0].name' old)" = work_60 ]
	for inlining in --no-inline --inline; do
		run -0 carom diff old new --fail-above 25 $inlining
		contains "$output" work_60
		lacks "$output" 'app (no name)'
	done
	contains "$output" 'before: app lacks inlined calls'
	build_app -Wl,--build-id=0x03 -Dwork_60=renamed
	SAMPLES=300 record_some newer ./app
	run -1 carom diff old newer --fail-above 25
	contains "$output" 'new  renamed' 'gone  work_60'
}

@test "functions that only one side can name are not called new or gone" {
	build_app -Wl,--build-id=0x01
	mv app unstripped
	strip unstripped -o app
	SAMPLES=300 record_some old ./app
	build_app -Wl,--build-id=0x02
	SAMPLES=300 record_some new ./app
	run -0 carom diff old new --fail-above 25 -o graph.svg
	contains "$output" 'before: app lacks names' 'app (no name)'
	lacks "$output $(cat graph.svg)" work_60
	run -0 carom diff new old --fail-above 25
	contains "$output" 'after: app lacks names'
	run -0 carom diff old new --fail-above 25 --debug-dir unstripped
	contains "$output" work_60
	lacks "$output" 'lacks names'
}

@test "odd names stay text, and recursion counts once" {
	make_store s @ 'p;=1+1;=1+1 5' $'p;\033[31m"a,b" 5'
	carom diff s s --format csv --measure total >out.csv
	diff - out.csv <<'END'
name,before,after,change,noise,before_samples,after_samples
"\x1b[31m""a,b""",50.000,50.000,0.000,true,5,5
'=1+1,50.000,50.000,0.000,true,5,5
END
	lacks "$(carom diff s s)" $'\033'
}

@test "the differential SVG has what is new in red, what is gone in blue, and noise in grey" {
	make_store a @ 'p;main;gone 500' 'p;main;same 500'
	make_store b @ 'q;main;new 490' 'q;main;same 510'
	carom diff a b -o d.svg
	contains "$(grep -A1 '<title>new' d.svg)" '0.00% before, 49.00% after: +49.00<' 'hsl(5,85%'
	contains "$(grep -A1 '<title>gone' d.svg)" 'hsl(212,85%'
	contains "$(grep -A1 '<title>same' d.svg)" 'within noise' ',0%,'
}

@test "sides that cannot be compared are refused, with the side named" {
	make_day
	make_store cycles '@ event=cycles' 'ui;main;draw 5'
	make_store idle @
	run -2 carom diff day
	contains "$output" 'name two stores'
	run -2 carom diff day --vs
	run -2 carom diff day day --fail-above lots
	run -1 carom diff day --phase idle --vs --phase bussy
	contains "$output" 'after: no samples match' '--phase can be: idle, busy'
	run -1 carom diff idle day --fail-above 1
	contains "$output" 'before: there are no samples'
	run -1 carom diff day cycles --normalize time
	contains "$output" 'cpu-clock and the other cycles' '--normalize share'
	run -0 carom diff day cycles
	contains "$output" 'may move their shares'
}

# Loads from 1% to 90% of a core, runs of different lengths, sampling noise, and work that drifts by
# up to 5%. With 1.5, three boards spend longer in one function. Some have only one version.
fleet_of_200() {
	awk 'function noisy(mean) { return int(mean + sqrt(-2 * mean * log(1 - rand())) * cos(6.2832 * rand()) + 0.5) }
	function run(board, version, load, extra,    seconds, samples) {
		seconds = 600 + int(rand() * 3000)
		samples = seconds * load * (0.95 + rand() / 10)
		printf "@ board=till%d boot=%d firmware=%s start=0 wall=%d seconds=%d\n", board, version * 10, version,
			1772323200 + version * 864000, seconds
		print "ui;main;paint", noisy(samples * 0.6)
		print "ui;main;layout", noisy(samples * (0.2 + (board == 7) * extra))
		print "sync;main;parse", noisy(samples * (0.2 + (board != 7) * extra))
	}
	BEGIN {
		srand(1)
		print "> fleet"
		for (board = 1; board <= 203; board++) {
			load = board == 7 ? 2 : board == 150 ? 80 : 1 + rand() * 89
			if (board <= 202) run(board, 1.4, load, 0)
			if (board <= 200 || board == 203) run(board, 1.5, load, board == 7 ? 0.9 : board == 42 ? 0.55 : board == 150 ? 0.3 : 0)
		}
	}' | make_stores
}

@test "of 200 boards, the three that regressed come first, with their functions" {
	fleet_of_200
	sides=(fleet --firmware 1.4 --vs --firmware 1.5)
	carom diff "${sides[@]}" --by board --format json >ranking
	[ "$(jq -r '.rows[:3][] | .name, .grew_most.name' ranking | xargs)" = 'till7 layout till42 parse till150 parse' ]
	jq -e '(.rows | length) == 200 and .only_before == 2 and .only_after == 1 and
		(.median_change | fabs) < 2 and .rows[3].change < 18' ranking
	run -0 --separate-stderr carom diff "${sides[@]}" --by board
	holds "${#lines[@]} <= 23"
	[ "${lines[-1]}" = "  carom diff --board till7 ${sides[*]}" ]
	[ "$(eval "${lines[-1]} --format csv" | sed -n '2s/,.*//p')" = layout ]
	run -1 carom diff "${sides[@]}" --by board --fail-above 18%
	contains "$output" '3 grew by more'
	run -1 carom diff fleet --firmware 1.4 --vs --firmware 2.0 --by board
	contains "$output" 'after: ' '--firmware can be: 1.4, 1.5'
}

@test "a board that was idle, has few samples or changed its event does not mislead the ranking" {
	make_store s '@ board=woke firmware=a' '@ firmware=b' 'p;f 500' '@ board=quiet firmware=a' 'p;f 1' '@ firmware=b' 'p;f 4' \
		'@ board=grew firmware=a' 'p;f 500' '@ firmware=b' 'p;f 750' \
		'@ board=other firmware=a' 'p;f 5' '@ firmware=b event=cycles' 'p;f 900'
	run -0 --separate-stderr carom diff s --firmware a --vs --firmware b --by board --format csv
	[ "$(cut -d, -f1,4,5,9 <<<"$output" | tail -n +2 | xargs)" = 'woke,,false, grew,50.000,false,f quiet,300.000,true,' ]
	contains "$stderr" 'different events: 1'
}

@test "boards are ranked by their waits too, where those were recorded" {
	make_store s '@ board=a firmware=1 seconds=1' '+900 7 wait 200 ui;main;lock' \
		'@ firmware=2' '+1900 7 wait 600 ui;main;lock' '+1990 7 preempted 80 ui;main;draw' \
		'@ board=unwatched firmware=1' 'p;f 10' '@ firmware=2' 'p;f 20'
	ranked() { carom diff s --firmware 1 --vs --firmware 2 --by board "$@"; }
	[ "$(ranked --event wait --format csv | tail -n +2 | cut -d, -f1,4,9)" = a,200.000,lock ]
	[ "$(rows s --firmware 1 --vs --firmware 2 --event wait)" = 'lock 100 300' ]
	contains "$(ranked --event wall)" ' 20.0%      68.0%   +240% '
	run -1 carom diff s --longer-than 1s --firmware 1 --vs --firmware 2 --by board
	contains "$output" 'no such wait'
	run -1 carom diff s --board unwatched --longer-than 5ms --firmware 1 --vs --firmware 2 --by board
	contains "$output" 'no waits were recorded'
}

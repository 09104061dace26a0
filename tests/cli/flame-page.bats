#!/usr/bin/env bats
# The pages of "carom flame" and "carom diff", in a real browser.
# bats file_tags=full

load ../helpers
load stores
load browser
load vitals

ESCAPE='\ue00c'
UP='\ue013'
DOWN='\ue015'
RIGHT='\ue014'
END='\ue010'
SHIFT='\ue008'
TAB='\ue004'
DELETE='\ue017'

setup_file() {
	start_browser "$BATS_FILE_TMPDIR"
	cd "$BATS_FILE_TMPDIR" || return
	make_store day \
		'@ phase=boot' 'app;main;parse;copy 100' 'app;main;parse 100' \
		'@ phase=run lost=7' 'app;main;draw;copy 200' 'app;main;draw;draw 100' \
		'@ rate=1000' 'app;main;draw;blend 3000' 'logger;main;flush 2000'
	carom flame day -o day.html
}

teardown_file() { stop_browser; }

teardown() {
	run page_errors
	[ "$status" -eq 0 ] && [ -z "$output" ]
}

open_day() { cp "$BATS_FILE_TMPDIR/day.html" . && open_page day.html; }

table() { ask '[...byId("rows").rows].map(row => [...row.cells].map(cell => cell.textContent).join("|")).join("\n")'; }

@test "boxes go by weight, a click or a key zooms, and Escape goes back" {
	open_day
	contains "$(shown body)" '5500 samples of cpu-clock in 30.0 s; mode: timer' '7 records were lost'
	[ "$(tip_of draw)" = 'draw|[jit]|Total: 60.00%, 3,300 samples, 6.0 s' ]
	click "$(box parse)"
	[ "$(shown '#zoomed')" = 'parse: 20.00%, 200 samples, 2.0 s' ]
	# It now spans the page, and its callee the left half.
	click '[500, '"$(box copy | jq '.[1]')"']'
	[ "$(shown '#zoomed')" = 'copy: 10.00%, 100 samples, 1.0 s' ]
	keys "$UP$UP$DOWN"
	contains "$(shown '#zoomed')" 'draw: 60.00%'
	keys "$ESCAPE"
	contains "$(shown '#zoomed')" 'all: 100.00%, 5,500 samples'
	[ "$(ask 'performance.getEntriesByType("resource").length')" = 0 ]
}

@test "a search counts each stack once, fades the rest, and survives a malformed pattern" {
	open_day
	keys '/DRAW'
	contains "$(shown '#matched')" '60.00%, 3,300 samples'
	[[ $(colour_of draw) == *' 255' && $(colour_of parse) != *' 255' ]]
	keys "$ESCAPE/^(copy|flush)\$/"
	contains "$(shown '#matched')" '50.00%, 2,300 samples'
	keys "$ESCAPE/(/"
	contains "$(shown '#matched')" 'Invalid regular expression'
}

@test "bottom up joins a function's callers, and the table equals the report" {
	open_day
	click "$(part '#bottom-up')"
	click "$(box copy)"
	contains "$(shown '#zoomed')" 'copy: 30.00%, 300 samples'
	contains "$(tip_of draw)" 'Total: 20.00%, 200 samples'
	contains "$(tip_of parse)" 'Total: 10.00%, 100 samples'
	click "$(part '#table')"
	[ "$(table | cut -d'|' -f4,5 | sort | xargs)" = '100|parse 200|draw 300|copy 300|main' ]
	click "$(part '#drop-ending')"
	[ "$(table | sort)" = "$(carom report "$BATS_FILE_TMPDIR/day" --format csv |
		awk -F, 'NR > 1 { print $4 "%|" $2 "|" $5 "%|" $3 "|" $1 "|" $6 }' | sort)" ]
	click "$(part 'th:nth-child(3) button')"
	[ "$(table | head -n 2 | cut -d'|' -f5 | xargs)" = 'main draw' ]
	click "$(part '#rows tr:nth-child(2) button')"
	contains "$(shown '#matched')" '60.00%'
	[ -z "$(shown '#listing')" ]
}

@test "dragging over the timeline selects a period, in every view" {
	open_day
	[ "$(shown '#bars' | xargs)" = 'boot run' ]
	click "$(box draw)"
	mouse "$(part '#bars > :nth-child(2)')" down "$(part '#bars > :nth-child(1)')" up
	[ "$(shown '#period')" = '2026-03-01 00:00:00 to 2026-03-01 00:00:20 (20.0 s recorded); busiest: app' ]
	contains "$(shown '#zoomed')" 'draw: 60.00%, 300 samples'
	click "$(part '#table')"
	click "$(part '#bars > :nth-child(1)')"
	contains "$(shown '#zoomed')" 'draw: 0.00%'
	click "$(part '#bars > :nth-child(2)')"
	[ "$(table | cut -d'|' -f4,5 | sort | xargs)" = '200|copy 300|draw 300|main' ]
	click "$(part '#bars > :nth-child(1)')"
	click "$(part '#drop-zoom')"
	[ "$(table | cut -d'|' -f4,5 | sort | xargs)" = '100|copy 200|main 200|parse' ]
	click "$(part '#reset')"
	contains "$(shown '#zoomed')" '5,500 samples'
}

@test "the URL holds the whole view, through reload, Back and a link to a page made anew" {
	view() { ask '[byId("search").value, ...["zoomed", "matched", "period", "rows"].map(id => byId(id).textContent)].join()'; }
	open_day
	click "$(box draw)"
	mouse "$(part '#bars > :nth-child(2)')" down "$(part '#bars > :nth-child(3)')" up
	click "$(part '#table')"
	click "$(part 'th:nth-child(5) button')"
	click "$(part 'th:nth-child(5) button')"
	keys '//a|e/'
	[ "$(table | cut -d'|' -f5 | xargs)" = 'main draw blend' ]
	seen=$(view)
	link=$(ask location.hash)
	go refresh
	[ "$(view)" = "$seen" ]
	# All the typing is one step, and so is the drag.
	go back
	eventually says '#rows' copy
	go back && go back && go back && go back
	eventually says '#period' Drag
	contains "$(shown '#zoomed')" 'draw: 60.00%'
	go back
	eventually says '#zoomed' 'all: 100.00%'
	make_store earlier '@ board=other wall=1772000000' 'aardvark;main;draw 5'
	carom flame earlier "$BATS_FILE_TMPDIR/day" -o anew.html
	open_page "anew.html$link"
	[ "$(view)" = "$seen" ]
	open_page 'day.html#zoom=x.1&view=y&from=z&sort=%&search=%2F(%2F'
	contains "$(shown body)" "link's zoom is not in" "link's period is not in" 'all: 100.00%'
}

@test "bottom up and the search's share keep the zoom" {
	open_day
	click "$(box parse)"
	keys /copy
	[ "$(shown '#matched')" = 'Matched: 10.00%, 100 samples, 1.0 s; 50.00% of the zoom' ]
	click "$(part '#bottom-up')"
	contains "$(tip_of copy)" 'Total: 10.00%, 100 samples'
	click "$(box copy)"
	go refresh
	contains "$(shown footer)" 'copy: 10.00%' 'Within parse' 'Ending in copy'
	click "$(part '#top-down')"
	contains "$(shown '#zoomed')" 'parse: 10.00%'
}

@test "a search covers objects, and says why it finds nothing" {
	open_day
	keys '/[JIT]'
	contains "$(shown '#matched')" '100.00%'
	keys "${ESCAPE}bl*d"
	contains "$(shown '#matched')" 'try /bl.*d/i'
	keys "$ESCAPE/Blend/"
	contains "$(shown '#matched')" 'try /Blend/i'
	keys i
	contains "$(shown '#matched')" '3,000 samples'
	keys "${ESCAPE}absent"
	contains "$(shown '#matched')" 'No function or object'
	keys "${ESCAPE}blend"
	click "$(box parse)"
	contains "$(shown '#matched')" 'no samples in this zoom'
}

@test "the timeline names processes, has times as fine as its bars, and works by keyboard" {
	make_store fine '@ seconds=0.25' 'ui;a 10' @ 'ui;a 5' 'db;b 20' @ 'db;b 1' @ 'ui;a 2'
	carom flame fine --root none -o fine.html
	open_page fine.html
	[ "$(shown '#processes')" = dbui ]
	mouse "$(part '#bars > :nth-child(2)')"
	contains "$(shown '#tip')" '00:00:00.250 to 2026-03-01 00:00:00.500: 100.0%' 'db: 80.0% of one' 'ui: 20.0% of one'
	[ "$(ask '[...byId("bars").children[1].children].map(layer => layer.style.height).join()')" = '60%,15%' ]
	keys "$TAB$TAB$RIGHT$RIGHT"
	keys "$RIGHT" "$SHIFT"
	contains "$(shown '#period')" '00:00:00.250 to 2026-03-01 00:00:00.750' 'busiest: db'
	contains "$(shown '#zoomed')" '26 samples'
	keys "$END"
	contains "$(shown '#zoomed')" ' 2 samples'
	contains "$(ask location.hash)" from=1772323200.75
	keys "$DELETE"
	contains "$(shown '#zoomed')" '38 samples'
}

@test "a name in the table comes into sight, tips follow the wheel, and Reset scrolls back" {
	make_store deep @ 'app;wide 5000' 'app;wider 6000' "app;$(seq -s';' -f 'level_%g' 200);needle 1"
	carom flame deep -o deep.html
	open_page deep.html
	click "$(part '#table')"
	click "$(part '#rows tr:nth-child(3) button')"
	in_sight needle
	go refresh
	in_sight needle
	contains "$(tip_of level_190)" level_190
	wheel "$(box level_190)" -200
	eventually says '#tip' level_180
	click "$(part '#reset')"
	in_sight wide
}

@test "inlined functions are marked, and count as they do in the report" {
	gcc -O2 -g -I"$WORKLOADS" "$TOP/tests/cli/programs/inlined_work.c" -o inlined
	record_some s ./inlined
	carom flame s -o s.html
	open_page s.html
	contains "$(tip_of inner_work)" 'inner_work (inlined)'
	click "$(part '#table')"
	for option in '' --inline; do
		# By whole names, as the kernel has functions such as __queue_work.
		carom report s $option --format csv | awk -F, '$1 ~ /^(inner|outer)_work$/ { print $1, $2, $3 }' | sort >rows
		[ -s rows ]
		table | awk -F'|' '{ sub(/ .*/, "", $5) } $5 ~ /^(inner|outer)_work$/ { print $5, $2, $4 }' | sort | diff rows -
		[ -n "$option" ] || click "$(part '#inlined')"
	done
	contains "$(table)" '|inner_work (inlined)|'
}

@test "a comparison's table sorts both ways, marks what is new or gone, and agrees with the search" {
	# Many boxes but few functions: a verdict on a box needs more evidence.
	mapfile -t same < <(printf 'p;%s 1\n' {a,b,c}\;{a,b,c}\;{a,b,c}\;{a,b,c}\;{a,b,c}\;{a,b,c})
	make_store a @ "${same[@]}" 'p;old 200' 'p;slight 100'
	make_store b @ "${same[@]}" 'p;fresh 150' 'p;slight 165'
	carom diff a b --normalize time -o d.html
	open_page d.html
	click "$(part '#table')"
	click "$(part 'th:nth-child(3) button')"
	[ "$(table | sed -n '1p; 2p; $p' | cut -d'|' -f7 | xargs)" = 'fresh (new) slight old (gone)' ]
	click "$(part 'th:nth-child(3) button')"
	[ "$(table | sed -n '1s/.*|//p')" = 'old (gone)' ]
	keys /slight
	lacks "$(table) $(shown '#matched')" noise
	contains "$(shown '#matched')" '+6.32'
}

@test "dark follows the system, and the button changes it" {
	drive goog/cdp/execute '{"cmd": "Emulation.setEmulatedMedia", "params": {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}}'
	open_day
	dark=$(colour_of draw)
	[ "$(ask 'getComputedStyle(document.body).backgroundColor')" = 'rgb(20, 23, 28)' ]
	click "$(part '#theme')"
	[ "$(ask 'getComputedStyle(document.body).backgroundColor')" = 'rgb(255, 255, 255)' ]
	holds "${dark%% *} < $(colour_of draw | cut -d' ' -f1) - 50"
	drive goog/cdp/execute '{"cmd": "Emulation.setEmulatedMedia", "params": {}}'
}

@test "odd function, thread, phase and title texts stay text" {
	record_some odd "$(workloads)/13_odd_names"
	make_store later '@ phase=<u>x</u>' 'p;<!--<script> 100'
	carom flame odd later --root thread --title '</title><u>&amp;' -o odd.html
	open_page odd.html
	[ "$(shown h1)" = '</title><u>&amp;' ]
	contains "$(shown '#bars')" '<u>x</u>'
	contains "$(tip_of '</script><b>bold</b>&amp;')" '</script><b>bold</b>&amp;|13_odd_names|'
	[ "$(ask 'document.querySelectorAll("#tip b, u").length')" = 0 ]
	contains "$(tip_of '</script><b>')" '</script><b>|Total'
	click "$(part '#table')"
	contains "$(table)" '|</script><b>bold</b>&amp;|' "|say \"hi\", it's \\|" '|=1+1|' '|semi;colon 999|' \
		'|\x1b[31mred\x0aline\xff|' '|<!--<script>|'
	[ "$(ask 'document.querySelectorAll("#rows b, u, script").length')" = 2 ]
}

@test "a deep stack opens scrolled to where it forks, and can be clicked there" {
	trunk=$(seq -s';' -f 'level_%g' 3000)
	make_store deep @ "app;$trunk;left 1" "app;$trunk;right 3"
	carom flame deep -o deep.html
	open_page deep.html
	click "$(box right)"
	contains "$(shown '#zoomed')" 'right: 75.00%'
}

@test "100,000 distinct stacks are all there" {
	{ echo '> large' && many_stacks 100000 50; } >lines
	make_stores <lines
	carom flame large -o large.html
	open_page large.html
	click "$(box app2)"
	contains "$(shown '#zoomed' | tr -d ,)" " $(awk '/^app2/ { sum += $2 } END { print sum }' lines) samples"
	keys "$ESCAPE"
	click "$(part '#bottom-up')"
	keys '//^leaf_77$/'
	contains "$(shown '#matched')" " $(awk '/;leaf_77;/ { sum += $2 } END { print sum }' lines) samples"
	click "$(part '#table')"
	keys "$ESCAPE"
	click "$(ask 'byId("more").scrollIntoView()' >/dev/null && part '#more')"
	[ "$(table | wc -l)" = 400 ]
}

@test "a comparison has colours by change, and the command's verdicts in its table" {
	# Growths that run from well within noise to well beyond it.
	mapfile -t before < <(seq -f 'p;main;f%g 300' 100 5 250)
	mapfile -t after < <(seq 100 5 250 | awk '{ print "p;main;f" $1, 150 + 2 * $1 }')
	make_store a @ "${before[@]}" 'p;gone 3000'
	make_store b @ "${after[@]}"
	for how in share time; do
		carom diff a b --normalize $how -o d.html --format csv >d.csv
		open_page d.html
		click "$(part '#table')"
		[ "$(table | awk -F'|' '$7 != "main" { sub(/ .*/, "", $7); print $7, $3 ~ /noise/ ? "true" : "false" }' | sort)" = \
			"$(awk -F, 'NR > 1 { print $1, $5 }' d.csv | sort)" ]
		holds "$(grep -c true d.csv) > 1 && $(grep -c false d.csv) > 2"
	done
	click "$(part '#top-down')"
	read -r red _ blue _ <<<"$(colour_of f250)"
	holds "$red > $blue + 30"
	read -r red _ blue _ <<<"$(colour_of gone)"
	holds "$blue > $red + 30"
	read -r red _ blue _ <<<"$(colour_of f100)"
	[ "$red" = "$blue" ]
	contains "$(tip_of f100)" '2.44% before, 2.85% after: +0.41, within noise'
	click "$(part '#widths')"
	keys 'a\ue007'
	[ "$(ask 'page.flames.rows[1].map(placed => placed.item.box.name)')" = '["main"]' ]
}

@test "vital signs follow the period, name the leak, and are left out for several boards" {
	build_write_load
	an_hour | write_load hour
	carom flame hour -o hour.html
	open_page hour.html
	[ "$(shown '#vitals summary')" = 'Available 398.9 MiB, Clock 994 MHz, Chip 50.1 C, DDR 400 MB/s, L2 hits 50.0 %; leak grows 2.8 MiB an hour' ]
	click "$(part '#means')"
	contains "$(shown '#vitals')" 'Chip: 50.1 C (50.0 to 95.5)' 'leak: 1.0 to 4.1 MiB resident'
	# From 03:30, for 20 s.
	open_page 'hour.html#from=1772508600&to=1772508620'
	eventually says '#means' 'Clock 696 MHz'
	carom flame hour --process '*script*,player' -o odd.html
	open_page odd.html
	click "$(part '#means')"
	contains "$(shown '#vitals')" '\x1b[31m</script>: 7.8 MiB'
	an_hour other | write_load other
	carom flame hour other -o both.html
	open_page both.html
	[ -z "$(shown '#vitals')" ]
}

# lane ROW MILLISECONDS: a place in the lanes of one second.
lane() {
	ask "(at => [at.x + at.width * $2 / 1000, at.y + ($1 + 0.5) * LANE])(byId('lane-canvas').getBoundingClientRect())"
}

@test "lanes show what each thread did, and select a period, a wait or a thread" {
	make_trace trace
	carom flame trace -o trace.html
	open_page trace.html
	[ "$(shown '#lane-names' | xargs)" = 'ui 7 db 8' ]
	[ -z "$(shown '#bars')" ]
	for expected in '150 running for 100 ms' '500 waiting for 400 ms' '675 preempted for 50 ms'; do
		mouse "$(lane 0 "${expected%% *}")"
		contains "$(shown '#tip')" "${expected#* }"
	done
	mouse "$(lane 1 250)" down "$(lane 1 850)" up
	contains "$(shown '#zoomed')" ' 3 samples'
	click "$(lane 0 500)"
	contains "$(shown '#lane-period')" '00:00:00.200 to 00:00:00.600 (400 ms)'
	contains "$(shown '#zoomed')" ' 2 samples'
	click "$(part '#lane-zoom')"
	go refresh
	[ "$(shown '#lane-from')" = 00:00:00.200 ]
	keys "$ESCAPE"
	click "$(part '#lane-names > :nth-child(2)')"
	contains "$(shown '#zoomed')" ' 3 samples'

	carom flame trace --event wait -o waits.html
	open_page 'waits.html#from=1772323200.05&to=1772323200.25'
	contains "$(tip_of lock)" '50.00%'
}

@test "the table of waits has their time in place of samples" {
	make_trace trace
	carom flame trace --event wait -o waits.html
	open_page waits.html
	click "$(part '#table')"
	[ "$(shown 'th:nth-child(2)')" = Time ]
	[ "$(table | cut -d'|' -f2,4,5 | paste -sd,)" = '400 ms|400 ms|lock,140 ms|140 ms|sleep,0 ms|540 ms|main' ]
}

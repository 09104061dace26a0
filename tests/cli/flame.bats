#!/usr/bin/env bats
# "carom flame" as a command, and its SVG. flame-page.bats has the page.

load ../helpers
load stores

setup_file() { need_packages libxml2-utils; }

# of_box FILE NAME PATH: a value from the group whose title starts with NAME.
of_box() { xmllint --xpath "string(//*[local-name()='g'][starts-with(*[1], '$2')]/$3)" "$1"; }

page_data() { sed -n '/<script id="data"/,/<\/script>/p' "$1" | sed 's/<[^>]*>//g' | jq -cr "$2"; }

@test "an SVG's boxes are as wide as their weight, on top of their callers" {
	make_store s '@ lost=3' 'app;main;beta 75' '@ rate=1000' 'app;main;alpha 250'
	carom flame s -o s.SVG --title Nightly
	near "$(of_box s.SVG alpha '*[2]/@width')" 295 1
	near "$(of_box s.SVG beta '*[2]/@width')" 885 1
	near "$(of_box s.SVG beta '*[2]/@x')" 305 0.1
	near "$(of_box s.SVG beta '*[2]/@y')" "$(of_box s.SVG main '*[2]/@y') - 17" 0
	contains "$(cat s.SVG)" Nightly '25.00%, 250 samples' '3 records were lost'
	lacks "$(cat s.SVG)" '<script'
	carom flame s -o - --format svg --title Nightly | cmp - s.SVG
}

@test "odd names give a well-formed SVG, also where they are cut short" {
	record_some odd "$(workloads)/13_odd_names"
	make_store long @ "p;$(printf 'é<%.0s' {1..200}) 100"
	carom flame odd long --root thread --title '<b>]]>' -o odd.svg
	[ "$(xmllint --xpath "count(//*[local-name()='b'])" odd.svg)" = 0 ]
	contains "$(xmllint --xpath 'string(/)' odd.svg)" '</script><b>bold</b>&amp;' "say \"hi\", it's \\" \
		'\x1b[31mred\x0aline\xff' '<b>]]>' '…'
}

@test "inlined functions have marked boxes, unless --no-inline" {
	gcc -O2 -g -I"$WORKLOADS" "$TOP/tests/cli/programs/inlined_work.c" -o inlined
	record_some s ./inlined
	contains "$(carom flame s -o - --format svg)" 'inner_work (inlined)' '<title>outer_work'
	lacks "$(carom flame s -o - --format svg --no-inline)" inner_work
}

@test "selectors and --root choose what is drawn" {
	make_store s '@ board=a' 'ui;paint 1' 'db;query 2' '@ board=b boot=2' 'ui;scroll 4'
	carom flame s --process ui --root board -o s.html
	[ "$(page_data s.html '.strings | sort | join(" ")')" = ' [jit] a all b every stack paint scroll' ]
}

@test "a long history fills the timeline, whatever its gaps, and loses no sample" {
	{
		printf '%s\n' '> s' '@ wall=0' 'app;early 1' '@ expired=1' '@ boot=2 wall=1772323200 start=0'
		printf 'app;work 2\n@\n%.0s' {1..5000}
	} | make_stores
	run carom flame s -o s.html
	contains "$output" 'have expired' 'wrote 10001 samples'
	near "$(page_data s.html '.slices | length')" 225 15
	[ "$(page_data s.html '[.slices[0].from, ([.slices[].recorded] | add)]')" = '["1970-01-01 00:00:00",50020]' ]
	[ "$(page_data s.html '[.cells | _nwise(4)[2]] | add')" = 10001 ]
}

@test "mistakes name their cause, and leave an earlier file alone" {
	make_store s @ 'app;main 1'
	make_store idle @
	echo earlier >out.html
	run -2 carom flame s
	contains "$output" '-o flame.html'
	run -1 carom flame s --process nobody -o out.html
	contains "$output" '--process can be: app'
	run -1 carom flame s --since 2030-01-01 -o out.html
	contains "$output" 'the data runs from 2026-03-01'
	run -1 carom flame idle -o out.html
	contains "$output" 'there are no samples'
	run -1 carom flame s -o missing/out.html
	contains "$output" 'cannot write missing/out.html'
	[ "$(cat out.html)" = earlier ]
}

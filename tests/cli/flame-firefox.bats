#!/usr/bin/env bats
# The basics of the page in Firefox. flame-page.bats has all of it, in Chromium.
# bats file_tags=full

load ../helpers
load stores
load browser
load firefox

teardown() { stop_browser; }

@test "zoom, period, search, table, reload and Back work in Firefox" {
	start_browser "$BATS_TEST_TMPDIR"
	make_store s @ 'app;main;parse;copy 100' 'app;main;draw 100' @ 'app;main;parse;scan 300' @ 'app;main;draw 500'
	carom flame s -o s.html
	open_page s.html
	contains "$(tip_of parse)" 'Total: 40.00%, 400 samples'
	[[ $(colour_of parse) == *' 255' ]]
	click "$(box parse)"
	mouse "$(part '#bars > :nth-child(1)')" down "$(part '#bars > :nth-child(2)')" up
	click "$(part '#table')"
	keys /scan
	go refresh
	[ "$(shown '#matched')" = 'Matched: 60.00%, 300 samples, 3.0 s; 75.00% of the zoom' ]
	lacks "$(shown '#rows')" copy
	go back
	eventually says '#rows' copy
	lacks "$(shown '#rows')" draw
	click "$(part '#reset')"
	contains "$(shown '#zoomed')" 'all: 100.00%, 1,000 samples'
}

#!/usr/bin/env bats
# "carom export --format firefox", read by the Firefox Profiler's own tool from npm.
# It needs npm and Node.js 20 or later, which Debian 12 lacks, and so is no part of .ci/run.

load ../helpers
load ../cli/stores

install_tool() {
	npm install --silent --prefix . --ignore-scripts --no-audit --no-fund @firefox-devtools/profiler-cli@0.10.0
}

setup_file() {
	need_packages jq
	TOOL=$(built profiler-cli '' install_tool)/node_modules/.bin/profiler-cli
	export TOOL
}

# It is to ask no server for symbols.
tool() {
	HOME=$PWD PROFILER_CLI_SESSION_DIR=$BATS_RUN_TMPDIR/s PROFILER_CLI_NO_SYMBOLICATE=1 "$TOOL" "$@" 3>&-
}

teardown() { tool stop --all; }

# On a busy machine the tool gives up waiting for its own daemon, which goes on loading.
load_export() {
	carom export "$@" --format firefox -o profile.json
	tool load profile.json || eventually tool thread select t-0
	tool thread select t-0
}

@test "firefox: the tool finds the threads, and each wait with its length and stack" {
	make_trace trace
	load_export trace
	contains "$(tool profile info)" '2 threads' 'ui [tid 7]' 'db [tid 8]'
	tool thread markers --json >found.json
	jq -e '[.byType[] | [.markerName, .count, .durationStats.max]] == [["wait", 3, 400], ["preempted", 1, 50]]' found.json
	contains "$(tool marker stack "$(jq -r '.byType[0].topMarkers[0].handle' found.json)")" '!lock' '!main'
}

@test "firefox: the tool has the samples of the report, for each function of a real recording" {
	carom record --trace -o store -- "$(workloads)/spin" 1
	load_export store
	tool thread functions --json --limit 1000 |
		jq -r '.functions | group_by(.name)[] | "\(map(.selfSamples) | add) \(.[0].name)"' | grep -v '^0 ' | sort >theirs
	field '.rows | group_by(.name)[] | "\(map(.self) | add) \(.[0].name)"' --inline store | grep -v '^0 ' | sort >ours
	grep ' spin$' ours
	diff ours theirs
}

#!/usr/bin/env bats
# "carom export", read back with Google's pprof.
# bats file_tags=full

load ../helpers
load stores
load pprof

setup_file() { need_pprof; }

@test "pprof has the report's samples for every function, C++ and odd names included" {
	programs=$(workloads)
	for name in 14_templates 13_odd_names; do
		record_some $name "$programs/$name"
		carom export $name --format pprof -o out.pb.gz
		pprof_equals_report $name out.pb.gz
		contains "$(pprof -top -unit=ns out.pb.gz)" 'Type: cpu' " of $(field .weight $name)ns total"
	done
	contains "$(pprof_rows out.pb.gz)" '</script><b>bold</b>&amp;' '\x1b[31mred\x0aline\xff'
	contains "$(pprof -tags out.pb.gz)" '\x1b[31m\x0a\x09\xff'
}

@test "lines, inlined frames and the build ID are there, with no binary at hand" {
	source=$TOP/tests/cli/programs/inlined_work.c
	gcc -O2 -g -I"$WORKLOADS" "$source" -o inlined
	record_some s ./inlined
	carom export s -o - >out.pb.gz
	id=$(readelf -n inlined | awk '/Build ID/ { print $3 }')
	hot=$(grep -n 'the hot line' "$source" | cut -d: -f1)
	samples=$(field ".rows[] | select(.name == \"inlined_work.c:$hot\").self" s --by line)
	rm inlined
	pprof_rows -lines out.pb.gz | grep -E "^$samples [0-9]+ inner_work .*/inlined_work.c:$hot$"
	contains "$(pprof -traces -lines out.pb.gz | tr -s '\n ' ' ')" 'File: inlined' "inlined_work.c:$hot (inline) outer_work $source:$(
		grep -n 'the call' "$source" | cut -d: -f1) main"
	contains "$(pprof -raw out.pb.gz)" "$PWD/inlined $id"
}

@test "a stripped program has offsets for names, and the file says why" {
	record_some s "$(workloads)/02_stripped"
	carom export s -o out.pb.gz
	pprof_equals_report s out.pb.gz
	contains "$(pprof -comments out.pb.gz)" 'have no name in' --debug-dir
}

@test "pprof selects by our labels" {
	make_store s '@ board=one phase=idle' 'ui;draw 1' 'db;query 2' '@ board=two phase=busy' 'ui;draw 4'
	carom export s -o out.pb.gz
	[ "$(pprof_rows -tagfocus=process=ui out.pb.gz)" = '5 5 draw' ]
	[ "$(pprof_rows -tagfocus=board=two out.pb.gz)" = '4 4 draw' ]
	[ "$(pprof_rows -tagfocus=phase=idle out.pb.gz | xargs)" = '1 1 draw 2 2 query' ]
	contains "$(pprof -raw out.pb.gz)" 'Time: 2026-03-01 00:00:00' 'Duration: 20s' 'Period: 10000000'

	record_some real "$(workloads)/01_split"
	record_some real "$(workloads)/01_split"
	carom export real -o out.pb.gz
	for key in cpu pid; do
		field '.rows[] | "\(.name) \(.self)"' real --by $key >wanted
		[ -s wanted ]
		while read -r value samples; do
			[ "$(pprof_rows "-tagfocus=$key=$value" out.pb.gz | awk '{ sum += $1 } END { print sum }')" = "$samples" ]
		done <wanted
	done
}

@test "each event has its own columns, and --event keeps one" {
	make_store s '@ event=cycles seconds=20' 'p;a 3' '@ event=L1-dcache-load-misses:u seconds=10' 'p;b 5'
	carom export s -o out.pb.gz
	contains "$(pprof -raw out.pb.gz)" \
		'L1_dcache_load_misses_u_samples/count L1_dcache_load_misses_u/count samples/count cycles/count[dflt]'
	[ "$(pprof_rows out.pb.gz)" = '3 3 a' ]
	[ "$(pprof_rows -sample_index=L1_dcache_load_misses_u_samples out.pb.gz)" = '5 5 b' ]
	carom export s --event l1-dcache-load-misses -o out.pb.gz
	[ "$(pprof_rows out.pb.gz)" = '5 5 b' ]
	lacks "$(pprof -raw out.pb.gz)" cycles
}

@test "mistakes name their cause, and write nothing" {
	make_store idle @
	run -2 carom export idle --format otlp -o out
	contains "$output" "--format takes pprof or firefox, not 'otlp'"
	run -2 on_terminal "$CAROM export idle -o -"
	contains "$output" '-o profile.pb.gz'
	run -1 carom export idle -o out
	contains "$output" 'carom: there are no samples'
	[ ! -e out ]
}

@test "carom links neither libcurl nor protobuf-c, and says so when their commands are left out" {
	libraries=$(readelf -d "$CAROM")
	contains "$libraries" libzstd
	lacks "$libraries" curl
	lacks "$libraries" protobuf
	cp "$CAROM" .
	run -1 ./carom export -o out
	contains "$output" "'export' is left out here" 'with protobuf-c' 'carom pack'
	run -1 ./carom push --help
	contains "$output" "no $PWD/carom-push" 'libcurl and protobuf-c'
}

@test "firefox: a track for each thread, with its samples and whole waits; only for timed data" {
	make_trace trace
	carom export trace --format firefox -o trace.json
	jq -e '[.threads[] | [.name, .tid, [.samples.data[][1]]]] == [["ui", 7, [150, 900]], ["db", 8, [300, 400, 800]]]' trace.json
	jq -e '.threads[0] | .stringTable as $texts | [.markers.data[] | [$texts[.[0]], .[1], .[2]]] ==
		[["wait", 10, 100], ["wait", 200, 600], ["preempted", 650, 700], ["wait", 950, 1000]]' trace.json
	make_store plain @ 'app;main 1'
	run -1 carom export plain --format firefox -o plain.json
	contains "$output" --snapshot --trace
}

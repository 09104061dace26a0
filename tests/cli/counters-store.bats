#!/usr/bin/env bats
# caromd's harvest of counters, and the report that joins them with samples.
# shellcheck disable=SC2154 # the helpers set $pid and $daemon, and bats sets $stderr
# bats file_tags=full

load ../helpers
load ../counters

setup_file() {
	need_compilers
	FRONT=$(service clang-19 -fprofile-instr-generate -fcoverage-mapping)
	export FRONT
}

# harvest [SETTING_LINE...]: caromd on this test's own processes. It reads only when made to.
harvest() {
	start_daemon "$BASHPID" '[sampling]' 'rate = 10' '[counters]' 'processes = service' "${@:-interval = 1h}"
}

# stored SELECTOR...: the calls of handle() in the store.
stored() { carom counters store "$@" -o stored.profraw 2>said && calls handle stored.profraw; }

stored_is() { [ "$(stored "${@:2}")" = "$1" ]; }

@test "readings at marks give each phase alone, and a total that is the runtime's own" {
	serve "$(service clang-19 -fprofile-generate)"
	service=$pid
	ask service work 1000
	harvest
	carom mark warm
	ask service work 200
	carom mark idle
	carom mark load
	ask service work 30
	carom mark warm
	ask service work 10
	stop_daemon
	finish "$service"
	carom counters store -o total.profraw
	same_profile 19 total.profraw own/*
	run -0 carom counters store --phase warm --format text -o warm
	contains "$output" "snapped to the readings at"
	contains "$(cat warm)" add:126 twice:63 'External Symbol **:21'
	carom counters store --phase load -o load
	carom counters store --phase idle -o idle
	[ "$(calls twice load) $(calls twice idle)" = "9 0" ]
	run -1 carom counters store --phase night -o night
	contains "$output" "no counter readings match" "--phase warm"
}

@test "periodic readings count nothing twice, and kill -9 loses only what came after the last" {
	harvest 'interval = 100ms'
	serve "$FRONT"
	ask service work 1000
	eventually stored_is 1000
	sleep 0.3
	kill -STOP "$daemon"
	ask service work 7
	kill -9 "$pid"
	wait "$pid" || true
	kill -CONT "$daemon"
	stop_daemon
	stored_is 1000
}

@test "--since takes whole readings, and says which" {
	serve "$FRONT"
	harvest
	ask service work 1000
	carom mark second
	sleep 1
	since=$(date '+%F %T')
	ask service work 25
	stop_daemon
	stored_is 25 --since "$since"
	contains "$(cat said)" "snapped to the readings"
	stored_is 1025 --process service
	run -1 carom counters store --until 2001-01-01 -o old
	contains "$output" "they run from"
}

@test "counts add up over processes, restarts and an exec" {
	harvest
	serve "$FRONT" other
	ask other work 5
	serve "$FRONT"
	ask service work 1000
	carom mark a
	kill -9 "$pid"
	wait "$pid" || true
	serve "$FRONT"
	ask service work 2000
	carom mark b
	ask service exec
	ask service work 3000
	stop_daemon
	stored_is 6005
}

@test "a daemon that is stopped or killed goes on where its store ends" {
	serve "$FRONT"
	harvest
	ask service work 1000
	stop_daemon
	ask service work 200
	harvest
	ask service work 30
	carom mark a
	eventually stored_is 1230
	ask service work 4
	kill -9 "$daemon"
	wait "$daemon" || true
	rm log
	harvest
	stop_daemon
	stored_is 1234
	stored_is 1234 --process service
	lacks "$(cat said)" "first reading"
}

@test "a child forked without exec counts from its first reading, and the gap is reported" {
	serve "$FRONT"
	harvest
	ask service work 1000
	pipes child
	ask service fork
	child=$(await child)
	ask child work 5
	carom mark a
	ask child work 200
	stop_daemon
	kill -9 "$child"
	stored_is 1200
	contains "$(cat said)" "1 process counts only from its first reading" "forked without exec"
}

@test "processes that share a continuous-mode file are counted once" {
	folder=$(service clang-19 -fprofile-instr-generate -mllvm -runtime-counter-relocation -Wno-unused-command-line-argument)
	harvest
	PROFILE_FILE=own/%c%m.profraw serve "$folder"
	ask service work 1000
	carom mark a
	PROFILE_FILE=own/%c%m.profraw serve "$folder" other
	ask other work 200
	stop_daemon
	stored_is 1200
}

@test "GCC: a stripped program's total is the runtime's own, and a phase is that phase" {
	split_symbols "$(service gcc -fprofile-generate -ftest-coverage)" stripped
	serve stripped
	service=$pid
	harvest
	ask service work 1000
	carom mark load
	ask service work 200
	stop_daemon
	finish "$service"
	carom counters store -o total
	for file in service library; do
		diff <(gcov-dump -l own/$file.gcda | cut -d: -f2- | tr ' ' '\n' | sort) \
			<(gcov-dump -l total/$file.gcda | cut -d: -f2- | tr ' ' '\n' | sort)
	done
	carom counters store --phase load -o load
	[ "$(gcov_calls handle load "$(service gcc -fprofile-generate -ftest-coverage)")" = 200 ]
}

@test "single-byte coverage is not subtracted: a phase has all that was reached by its end" {
	serve "$(service clang-19 -fprofile-generate -mllvm -pgo-block-coverage -Wno-unused-command-line-argument)"
	harvest
	carom mark first
	ask service work 10
	carom mark second
	ask service spin 1
	stop_daemon
	carom counters store --phase first -o first
	carom counters store --phase second -o second
	[ "$(calls twice first) $(calls busy first) $(calls twice second) $(calls busy second)" = "1 0 1 1" ]
}

@test "after an upgrade the newest build is written, and --binary gives the old one" {
	cp -r "$FRONT" app
	harvest
	serve app
	ask service work 1000
	carom mark a
	kill -9 "$pid"
	wait "$pid" || true
	rm -r app
	cp -r "$(service clang-19 -fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc)" app
	serve app
	ask service work 20
	stop_daemon
	stored_is 20 --sysroot . --debug-dir "$FRONT"
	contains "$(cat said)" "an earlier build of"
	stored_is 1000 --binary "$FRONT/service"
	cp -r store copy
	run -1 carom counters store copy -o twice
	contains "$output" "give only the newer copy"
}

@test "only configured processes are read, and the settings are checked" {
	serve "$FRONT"
	start_daemon "$BASHPID" '[counters]' 'processes = other, another' 'units = absent.service'
	stop_daemon
	run -1 carom counters store -o out
	contains "$output" "holds no counters" "[counters]"
	printf '[Counters]\r\nProcesses = /usr/bin/service\r\n' >bad.conf
	run -1 "$CAROMD" --check --config bad.conf
	contains "$output" "is a path"
	printf '[counters]\ninterval = 1ms\n' >bad.conf
	run -1 "$CAROMD" --check --config bad.conf
	contains "$output" "from 100ms to 24h"
}

@test "another user's process is refused with the remedy, and caromd reads it through its child" {
	needs_root
	enter_public_folder
	serve "$FRONT"
	ask service work 12
	run -1 as_user ./carom counters --pid "$pid" -o out
	contains "$output" "not allowed to read the memory" "run as root"
	harvest '[service]' 'user = nobody'
	[ "$(stat -c %U store)" = nobody ]
	stop_daemon
	stored_is 12
}

@test "a name longer than the kernel keeps still matches" {
	cp "$FRONT"/service a-service-with-a-long-name
	cp "$FRONT"/libcounted.so .
	pipes service
	background ./a-service-with-a-long-name
	await service
	ask service work 12
	start_daemon "$BASHPID" '[counters]' 'processes = other a-service-with-a-long-name '
	stop_daemon
	stored_is 12
}

# row NAME FIELD REPORT_ARGUMENT...
row() { field ".rows[] | select(.name == \"$1\").$2" "${@:3}"; }

@test "the report joins a store's counts with the samples of the same phase" {
	serve "$FRONT"
	ask service spin 3
	start_daemon "$pid" '[sampling]' 'rate = 1000' 'cpu_budget = none' '[counters]' 'processes = service'
	ask service spin 20
	carom mark load
	ask service spin 100
	stop_daemon
	[ "$(row busy calls store --counters store)" = 120 ]
	has '.counters.one_build and .counters.unreached == [] and
		(.rows[] | select(.name == "busy") | .calls == 100 and (.self_per_call * 100 - .self_weight | fabs) < 1)' \
		store --counters store --phase load
	run -0 carom report -v store --counters store --phase load
	contains "$output" Calls Self/call ' 100 ' "from one build" "reached every hot function"
	run -0 --separate-stderr carom report -v store --counters store --phase load --format csv
	contains "$output" ,reached,calls, ,yes,100,
}

# record_plain: samples of a build with no instrumentation, in ./carom.data.
record_plain() {
	pipes plain
	background "$CAROM" record -F 1000 -- "$(service gcc)/service" plain
	plain=$(await plain)
	ask plain spin 50
	ask plain rare 50
	kill "$plain"
	wait "$pid"
}

@test "hot functions that the training run never reached are listed, from any kind of file" {
	record_plain
	serve "$FRONT"
	ask service spin 7
	carom counters --pid "$pid" -o out.profraw
	carom counters --pid "$pid" --format text -o out.text
	finish "$pid"
	cat own/* >own.profraw
	profile_text 19 own.profraw | sed '1s/^/\xef\xbb\xbf/; s/$/\r/' >windows.text
	for file in out.profraw out.text own.profraw windows.text; do
		has '(.counters | .one_build == false and [.unreached[].name] == ["untrained"]) and
			(.rows[] | select(.name == "busy").calls == 7)' --counters $file
	done
	run -0 carom report -v --counters out.profraw
	contains "$output" "two builds" "never reached"
	contains "${lines[-1]}" '%  untrained'

	llvm-profdata-19 merge own.profraw -o indexed
	run -1 carom report -v --counters indexed
	contains "$output" "merge --text"
	head -c 300 out.profraw >short
	run -1 carom report -v --counters short
	contains "$output" "cut short"
	printf 'other\n1\n1\n5\n' >foreign
	run -1 carom report -v --counters foreign
	contains "$output" "no sampled program has the functions"
	run -2 carom report -v --counters out.profraw --tree
}

@test "calls are given only where the counters tell them" {
	record_plain
	# busy_calls CC FLAGS...
	busy_calls() {
		serve "$(service "$@")" "run$#$1"
		ask "run$#$1" spin 7
		carom counters --pid "$pid" --format store -o reading
		kill -9 "$pid"
		field '.rows[] | select(.name == "busy") | .calls // "unknown"' --counters reading
	}
	busy_calls clang-19 -fprofile-generate >answers
	contains "$(carom report -v --counters reading 2>&1)" ' ran ' -pgo-instrument-entry
	busy_calls clang-19 -fprofile-generate -mllvm -pgo-instrument-entry -Wno-unused-command-line-argument >>answers
	busy_calls gcc -fprofile-generate >>answers
	contains "$(carom report -v --counters reading 2>&1)" -ftest-coverage
	busy_calls gcc -fprofile-generate -ftest-coverage >>answers
	[ "$(xargs <answers)" = "unknown 7 unknown 7" ]
}

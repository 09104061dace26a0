#!/usr/bin/env bats
# "carom push", to a stand-in for Pyroscope on loopback that decodes the bodies with Google's pprof.
# shellcheck disable=SC2030,SC2031,SC2154 # each test has its own $URL, and background sets $pid
# bats file_tags=full

load ../helpers
load stores
load pprof

setup_file() {
	need_packages nodejs openssl systemd
	need_pprof
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	unset STATE_DIRECTORY
	export XDG_STATE_HOME=$PWD/state no_proxy='*'
}

# start_server [SETTINGS [KEY CERTIFICATE]]
start_server() {
	[ -z "${1:-}" ] || echo "$1" >settings.json
	HOME=$PWD background node "$TOP/tests/cli/programs/ingest_server.js" "$PPROF" "${@:2}"
	server=$pid
	eventually test -s url
	URL=$(cat url)
}

push() { carom push "$URL" --retry-delay 10ms "$@"; }

requests() { jq -scr "$1" requests; }

taken() { pprof_rows taken/* | xargs; }

# Five intervals, whose samples add up to a different number for every subset.
make_five() { make_store "$1" @ 'p;f 1' @ 'p;f 2' @ 'p;f 4' @ 'p;f 8' @ 'p;f 16'; }

@test "a timer's log gets a short line for code with no names, and the files tried only with -v" {
	start_server '{"maxAge": 3600}'
	record_some s "$(workloads)/02_stripped"
	run -0 push s
	contains "$output" 'have no name in'
	lacks "$output" 'No such file'
	run -0 push s -v --position again
	contains "$output" 'No such file'
}

@test "a recording arrives with the report's names and samples, and only once" {
	start_server '{"maxAge": 3600}'
	record_some s "$(workloads)/13_odd_names" --interval 200ms
	run -0 push s
	contains "$output" "sent $(field .samples s) samples"
	pprof_equals_report s taken/*
	[ "$(pprof -tags taken/* | awk '/Total/ { print $1 }' | grep -v unit | sort | xargs)" = 'board: firmware: process:' ]
	count=$(requests length)
	URL+=/
	run -0 push s
	contains "$output" 'sent 0 samples'
	[ "$(requests length)" = "$count" ]
}

@test "each request is as the ingest API has it" {
	start_server
	make_store s '@ board=a,b} phase=run firmware=1.5' 'ui;f 1' 'db;f 2' '@ event=cpu-cycles board=b2 boot=2 start=10' 'ui;f 4'
	URL+=/ingest
	push s --name shop/till-7 --label 'site=Köln &=+ 1' --label v=2 --tenant team-a
	[ "$(requests '.[0].query')" = \
		'{"name":"shop/till-7{site=Köln &=+ 1,v=2}","format":"pprof","spyName":"carom","from":"1772323200","until":"1772323210"}' ]
	[ "$(requests 'map([.status, .time, .types, .headers["x-scope-orgid"]] | join(" ")) | join(", ")')" = \
		'200 1772323200000 samples/count cpu/nanoseconds[dflt] team-a, 200 1772323210000 samples/count cpu_cycles/count[dflt] team-a' ]
	contains "$(pprof -tags taken/1.pb.gz)" ': a,b}' ': run' 'firmware:' ': 1.5' ': ui' ': db'
}

@test "pushing only the long waits leaves the rest to be sent" {
	start_server
	make_trace s
	push s --longer-than 1s || true
	push s
	[ "$(find state -name 'push-????????' | wc -l)" = 2 ]
	contains "$(taken)" scan
}

@test "passing failures are retried after growing delays, or the one that the server asks for" {
	start_server '{"answers": ["drop", 503, 429, 422]}'
	make_store s @ 'p;f 1'
	run -0 push s --retry-delay 40ms
	contains "$output" 'answered 503' 'cannot reach the server' 'trying again in'
	lacks "$output" $'\033'
	[ "$(taken)" = '1 1 f' ]
	holds "$(requests '.[-1].at - .[-2].at') >= 320"
	echo '{"answers": [0, 0, 0, 0, 0, 429], "retryAfter": 1}' >settings.json
	push s --position other
	holds "$(requests '.[-1].at - .[-2].at') >= 1000"
}

@test "a board that was offline catches up, across a reboot and a clock step" {
	start_server '{"answers": ["take", "take", 503, 503]}'
	make_five s
	run -1 push s --retries 1
	contains "$output" 'sent 3 samples' 'answered 503' 'The next push carries on'
	make_store s '@ start=50 wall=1772400000' 'p;f 32' '@ boot=2 start=0 wall=1772000000' 'p;f 64'
	run -0 push s
	contains "$output" 'sent 124 samples in 5 intervals; 2 had been sent before'
	[ "$(taken)" = '127 127 f' ]
	kill "$server" && wait "$server" || true
	make_store s '@ boot=3' 'p;f 1'
	run -1 push s --retries 0
	contains "$output" 'cannot reach the server'
}

@test "periods may be pushed in any order, and from a pack of the same store" {
	start_server
	make_five s
	carom pack s --since '2026-03-01 00:00:10' --until '2026-03-01 00:00:30' -o middle.carom
	push s --since '2026-03-01 00:00:40'
	push middle.carom
	[ "$(taken)" = '22 22 f' ]
	push s
	[ "$(taken)" = '31 31 f' ]
	[ "$(cat state/carom/push-???????? | wc -l)" = 2 ]
}

@test "a roll-up is not sent again; one that has unsent time goes scaled down, and says so" {
	start_server
	make_store fine @ 'p;f 100' '@ start=30' 'p;f 100' '@ start=60' 'p;f 100'
	make_store rolled '@ seconds=10' 'p;f 100' '@ start=60 seconds=40' 'p;f 399' 'p;g 1'
	push fine
	run -0 push rolled
	contains "$output" 'sent 300 samples in 1 interval' 'scaled down'
	[ "$(requests '.[-1].query.from')" = 1772323270 ]
}

@test "what is too old for the server costs one request, and goes once its limit is raised" {
	start_server '{"maxAge": 3600}'
	make_five s
	make_store s "@ boot=2 wall=$(($(date +%s) - 60))" 'p;f 32'
	run -0 push s
	contains "$output" '5 of the intervals are outside' reject-older-than 'sent 32 samples'
	[ "$(requests 'map(.status)')" = '[422,200]' ]
	run -1 push s
	rm settings.json
	push s
	[ "$(taken)" = '63 63 f' ]
}

@test "a refused interval holds up no other, and is tried again next time" {
	start_server '{"answers": ["take", 400]}'
	make_five s
	run -1 push s
	contains "$output" '1 of the intervals stay unsent' 'answered 400'
	[ "$(taken)" = '29 29 f' ]
	push s
	[ "$(taken)" = '31 31 f' ]
}

@test "an interval over the server's limits goes in pieces, and resumes between them" {
	start_server '{"answers": ["take", 503]}'
	{ printf '%s\n' '> s' @ && seq 0 16999 | awk '{ print "p;main;a" int($1 / 200) ";b" $1 % 200, 1 }'; } | make_stores
	run -1 push s --retries 0
	push s
	[ "$(requests 'map(select(.status == 200)) | [(map(.stacks) | add), (map(.time) | unique | length)]')" = '[17000,2]' ]
}

@test "SIGTERM lets the request finish and saves the position; a second push is turned away" {
	start_server '{"answers": ["take", "hold"]}'
	make_five s
	background "$CAROM" push "$URL" s
	eventually test -e taken/2.pb.gz
	run -1 push s
	contains "$output" 'another push is using'
	kill "$pid"
	touch release
	wait "$pid" || [ $? -eq 1 ]
	[ "$(taken)" = '3 3 f' ]
	push s
	[ "$(taken)" = '31 31 f' ]
}

@test "TLS is verified, and credentials are read as people save them" {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem \
		-subj /CN=test -addext subjectAltName=IP:127.0.0.1 2>/dev/null
	start_server "{\"authorization\": \"Basic $(printf '1234:pa:ss word' | base64)\"}" key.pem ca.pem
	make_store s @ 'p;f 1'
	printf '\xef\xbb\xbf 1234:pa:ss word\r\n\r\n' >secret
	run -1 push s --credentials secret
	contains "$output" certificate --ca-file
	[ ! -e requests ]
	run -1 push s --ca-file ca.pem
	contains "$output" 'answered 401' 'Check --credentials'
	push s --ca-file ca.pem --credentials secret
	echo '{"authorization": "Bearer abc.def"}' >settings.json
	for token in abc.def 'bearer  abc.def'; do
		echo "$token" >secret
		push s --ca-file ca.pem --credentials secret --position "$token"
	done
	[ "$(requests 'map(.status)')" = '[401,200,200,200]' ]
	printf 'abc.def\nX-Other: header\n' >secret
	run -1 push s --ca-file ca.pem --credentials secret
	contains "$output" 'secret must hold one line'
	lacks "$output" abc.def
}

@test "mistakes are named, and nothing is marked as sent" {
	start_server '{"answers": [302]}'
	make_five s
	run -2 carom push s
	contains "$output" 'URL comes first'
	run -2 carom push "http://me:hunter2@${URL#*//}" s
	contains "$output" --credentials
	lacks "$output" hunter2
	for mistake in --name='my app' --label=a=b,c --label=site --tenant=$'a\r\nB: c'; do
		run -2 push s "$mistake"
		contains "$output" "${mistake%%=*} takes"
	done
	run -1 push s --process q
	contains "$output" '--process can be: p'
	run -1 push s --event cycles
	contains "$output" '--event can be: cpu-clock'
	echo notes >file
	run -1 push s --position file
	contains "$output" 'not a position'
	[ ! -e requests ]
	run -1 push s
	contains "$output" 'answered 302' 'Check the URL'
	[ "$(requests length)" = 1 ]
	push s
	[ "$(taken)" = '31 31 f' ]
}

@test "systemd accepts the units, and the service's command pushes" {
	sed "s|@bindir@|$TOP/build|; s|@docdir@|$TOP/docs|" "$TOP/report/fleet/carom-push.service.in" >carom-push.service
	cp "$TOP/report/fleet/carom-push.timer" .
	run -0 systemd-analyze verify --man=no ./carom-push.timer ./carom-push.service
	lacks "$output" carom-push.
	start_server
	make_five s
	URL=$URL OPTIONS='s --label site=lab' STATE_DIRECTORY=$PWD sh -c "$(sed -n 's/^ExecStart=//p' carom-push.service)"
	[ "$(taken)" = '31 31 f' ]
	ls push-????????
}

@test "waits are sent beside the samples, in nanoseconds" {
	start_server
	make_trace trace
	push trace
	contains "$(requests '.[0].types')" wait/nanoseconds preempted/nanoseconds 'cpu/nanoseconds[dflt]'
	times_of() { pprof -top -sample_index="$1" -unit=ms taken/* | awk '$1 ~ /^[0-9]+ms$/ { print $1, $6 }' | xargs; }
	[ "$(times_of wait)" = '400ms lock 140ms sleep' ]
	[ "$(times_of preempted)" = '50ms draw' ]
}

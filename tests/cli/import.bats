#!/usr/bin/env bats
# carom import on what Debian's perf records of our own commands. 32-bit: tests/board/import.bats.
# shellcheck disable=SC2154 # bats sets $stderr
# bats file_tags=full

load ../helpers
load ../perf

OWN='compare|sort_items|main'

# record FILE PERF_OPTION...: newer kernels refuse an ordinary user's perf the kernel's call chains.
record() {
	local options=(--no-bpf-event -N -F 4000)
	[ "$(id -u)" -eq 0 ] || options+=(--user-callchains)
	perf record -q -o "$1" "${options[@]}" "${@:2}" -- "$WORK" 300
}

setup_file() {
	need_packages linux-perf
	WORK=$(fixed_work host gcc)
	export WORK DATA=$BATS_FILE_TMPDIR
	cd "$DATA" || return
	record flat.data -e cpu-clock
	record - -e cpu-clock >pipe.data
}

# same_as_perf COUNTER FILE STORE
same_as_perf() {
	diff <("$1" "$2" dso) <(carom_counts "$3" --by object)
	diff <("$1" "$2" sym | only "$OWN") <(carom_counts "$3" | only "$OWN")
	holds "$(carom_counts "$3" | only compare | cut -d' ' -f1) > 100"
}

# overwrite FILE OFFSET BYTES
overwrite() { printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none; }

word_at() { od -An -tu8 -j "$2" -N8 "$1" | tr -d ' '; }

# refused FILE PART...
refused() {
	run -1 --separate-stderr carom import "$1" -o store
	contains "$stderr" "cannot import $1: " "${@:2}"
	[ ! -e store ]
}

@test "import: flat counts equal perf report's" {
	run -0 carom import "$DATA/flat.data" -o store
	contains "$output" "wrote $(field .samples store) samples"
	same_as_perf perf_file_counts "$DATA/flat.data" store
	has '(.event | test("^cpu-clock(:u)?$")) and .mode == "timer" and .lost == 0' store
	diff <(perf_file_counts "$DATA/flat.data" comm) <(carom_counts store --by process)
}

@test "import: the kernel's counts equal perf report's" {
	needs_root
	carom import "$DATA/flat.data" -o store
	perf_file_counts "$DATA/flat.data" sym --dsos '[kernel.kallsyms]' | cut -d' ' -f1 | sort -n >expected
	[ -s expected ]
	# Counts alone: where a function has several names, the two tools may choose differently.
	field '.rows[] | select(.object == "[kernel]").self' store --all | sort -n | diff expected -
}

@test "import: the pipe form, from a file and from a pipe, and the file form from a pipe" {
	run -0 carom import "$DATA/pipe.data" -o store
	contains "$output" "no build ID" "--buildid-mmap"
	diff <(perf_counts "$DATA/pipe.data" sym | only "$OWN") <(carom_counts store | only "$OWN")
	for form in pipe flat; do
		carom import "$DATA/$form.data" -o direct
		gzip -1 <"$DATA/$form.data" | zcat | carom import - -o piped
		diff <(carom_counts direct | only "$OWN") <(carom_counts piped | only "$OWN")
		[ "$(field .samples direct)" = "$(field .samples piped)" ]
	done
}

@test "import: an older perf's end of the pipe header is not taken for a newer feature" {
	for feature in '\x18' '\x1b' '\x1d'; do
		{ cat "$DATA/pipe.data" && printf '\x50\0\0\0\0\0\x10\0%b\0\0\0\0\0\0\0' "$feature"; } >perf.data
		carom import perf.data -o store
		holds "$(self compare store) > 50"
	done
}

@test "import: compressed stack copies are unwound through libc" {
	record perf.data -e cpu-clock -z --call-graph dwarf,4096
	carom import perf.data -o store
	same_as_perf perf_file_counts perf.data store
	carom report store --format folded --no-inline >stacks
	holds "$(share '^fixed_work;_start;.*;main;sort_items;.+;compare$' stacks ';compare$') > 98"
}

@test "import: frame-pointer chains, with build IDs in the mappings" {
	WORK=$(fixed_work frames gcc -O0) record perf.data -e cpu-clock:u -g --buildid-mmap
	carom import perf.data -o store
	has '.event == "cpu-clock:u"' store
	perf script -i perf.data -F ip,sym,dso --no-inline | awk -v RS= '$2 == "compare" && $6 ~ /libc/ { n++ } END { print n }' >expected
	carom report store --format folded --no-inline >stacks
	awk '/;compare [0-9]+$/ && !/^fixed_work;compare/ { n += $NF } END { print n }' stacks | diff expected -
	holds "$(cat expected) > 100"
	diff <(perf_file_counts perf.data sym | only "$OWN") <(carom_counts store | only "$OWN")
}

# words NUMBER...: as 64 bits each, little-endian.
words() {
	local word shift
	for word; do
		for shift in {0..56..8}; do printf '\\x%02x' $((word >> shift & 255)); done
	done
}

# made_up TYPE MISC WORD...: a record.
made_up() { printf '%b' "$(words $(($1 | $2 << 32 | 8 * ($# - 1) << 48)) "${@:3}")"; }

@test "import: deferred call chains join their samples, and one that never comes is told of" {
	# Debian 12's perf cannot ask for them. These are laid out as perf 7.2 writes them on Linux 7.3.
	local task=$((7 << 32 | 7)) deferred=-640
	{
		printf 'PERFILE2%b' "$(words 16)"
		# cpu-clock, with IP, TID, TIME and CALLCHAIN; then a mapping of "/app".
		made_up 64 0 $((1 | 64 << 32)) 0 1000 $((0x27)) 0 $((1 << 18)) 0 0 1
		made_up 1 2 $task 0x1000 0x1000 0 0x7070612f $task 1
		made_up 9 2 0x1100 $task 2 2 $deferred 41
		made_up 9 2 0x1100 $task 3 2 $deferred 41
		made_up 9 2 0x1500 $task 4 2 $deferred 99
		made_up 9 2 0x1300 $task 5 2 $deferred 42
		made_up 22 2 42 2 0x1300 0x1401 $task 6
		made_up 22 2 41 2 0x1100 0x1201 $task 7
	} >deferred.data
	run -0 carom import deferred.data -o store
	contains "$output" 'wrote 4 samples' 'never came'
	contains "$(carom report store --format folded)" ';app+0x201;app+0x100 2' ';app+0x401;app+0x300 1' 'app+0x500 1'
}

@test "import: each event of a list or a sampled group has perf's count and weight" {
	for events in cpu-clock,page-faults/period=1/ '{cpu-clock,page-faults}:S'; do
		record perf.data -e "$events" --sample-cpu
		carom import perf.data -o store
		perf script -i perf.data -F event,period | awk '{ sub(/:S?:?$/, "", $2); n[$2]++; sum[$2] += $1 }
			END { for (event in n) printf "%s %d %.0f\n", event, n[event], sum[event] }' >expected
		[ "$(wc -l <expected)" = 2 ]
		while read -r event samples weight; do
			has ".samples == $samples and .weight == $weight" store --event "$event"
		done <expected
	done
}

@test "import: records that perf lost are counted once" {
	record perf.data -e cpu-clock/call-graph=dwarf,stack-size=32768/,task-clock -m 4
	carom import perf.data -o store
	perf report -i perf.data -D 2>/dev/null | awk -F'lost( samples )?:' '/PERF_RECORD_LOST:/ { rings += $2 }
		/PERF_RECORD_LOST_SAMPLES:/ { events += $2 } END { print (rings > events ? rings : events) }' >expected
	holds "$(cat expected) > 0"
	field .lost store | diff expected -
}

@test "import: with no build ID, a program that changed since gets no names" {
	cp "$WORK" program
	WORK=./program record - -e cpu-clock >perf.data
	carom import perf.data -o before
	holds "$(self compare before) > 50"
	touch -d '1 minute ago' perf.data
	run -0 carom import perf.data -o after
	contains "$output" "import again with --sysroot"
	[ "$(self compare after)" = 0 ]
	[ "$(field .samples before)" = "$(field .samples after)" ]
}

@test "import: a compiler profile comes from an imported store" {
	carom import "$DATA/flat.data" -o store
	carom pgo store --binary "$WORK" --format llvm -o work.prof
	grep -aq compare work.prof
}

@test "import: time is cut into intervals, and ends when the file was written" {
	cp "$DATA/flat.data" perf.data
	touch -d '2024-05-06 07:08:09' perf.data
	carom import perf.data -o store
	contains "$(carom report store)" "to 2024-05-06 07:08:09"
	perf record -q -o slow.data --no-bpf-event -N -e cpu-clock -F 4000 -- sh -c "$WORK 30; sleep 2; $WORK 30"
	carom import slow.data --interval 1s -o slow
	holds "$(field .seconds slow) > 2"
	holds "$(field .samples slow --until "$(date -d "@$(($(stat -c %Y slow.data) - 1))" '+%F %T')") < $(field .samples slow)"
}

@test "import: variants that are not read are refused by name" {
	printf '2ELIFREP\0\0\0\0\0\0\0\x68' >big
	refused big big-endian
	printf 'PERFFILE\x68\0\0\0\0\0\0\0' >old
	refused old "version 1"
	gzip <"$DATA/flat.data" >packed
	refused packed gzip zcat
	perf stat record -o totals -e task-clock true 2>/dev/null
	refused totals "perf stat record"
	perf record -q -o threads --no-bpf-event -N -e cpu-clock --threads true
	refused threads "directory form"
	refused threads/data "directory form"
	{ cat "$DATA/pipe.data" && printf '\x47\0\0\0\0\0\x08\0'; } >trace
	refused trace "hardware trace" CoreSight
	refused "$TOP/README.md" "not a perf.data file"
	: >empty
	refused empty "is empty"
	refused missing "No such file"
	perf record -q -o idle --no-bpf-event -N -e alignment-faults true
	refused idle "no samples"
}

@test "import: damage is named, and --salvage keeps what comes before it" {
	start=$(word_at "$DATA/flat.data" 40)
	size=$(word_at "$DATA/flat.data" 48)
	for length in 5 50 120; do
		head -c $length "$DATA/flat.data" >short
		refused short "cut short" "record it again"
	done
	head -c $((start + size - 2001)) "$DATA/flat.data" >short
	refused short "cut short" --salvage
	head -c -3 "$DATA/pipe.data" >short-pipe
	refused short-pipe "cut short" --salvage
	cp "$DATA/flat.data" zeroed
	dd if=/dev/zero of=zeroed bs=1 seek=$((start + size - 2000)) count=200 conv=notrunc status=none
	refused zeroed "damaged near byte" --salvage
	head -c $((start + size)) "$DATA/flat.data" >killed
	overwrite killed 48 '\0\0\0\0\0\0\0\0'
	refused killed "perf did not finish it" --salvage

	carom import "$DATA/flat.data" -o whole
	carom import killed --salvage --sysroot / -o store
	diff <(carom_counts whole | only "$OWN") <(carom_counts store | only "$OWN")
	run -0 carom report store
	contains "$output" "was damaged" "samples of cpu-clock"
}

@test "import: a failure leaves an earlier store alone, and a success keeps it as STORE.old" {
	carom import "$DATA/flat.data"
	samples=$(field .samples)
	run -1 carom import "$TOP/README.md"
	[ ! -e carom.data.old ]
	carom import "$DATA/pipe.data"
	[ "$(field .samples carom.data.old)" = "$samples" ]
	samples=$((samples + $(field .samples)))
	carom import "$DATA/flat.data" --append
	[ "$(field .samples)" = "$samples" ]
	run -2 carom import
}

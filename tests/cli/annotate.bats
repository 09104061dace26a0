#!/usr/bin/env bats
# carom annotate on the host's code. ARM and Thumb-2: tests/board/import.bats.
# shellcheck disable=SC2154 # bats sets $stderr
# bats file_tags=full

load ../helpers
load ../perf
load ../screen

setup_file() {
	need_packages clang-14 tmux ncurses-base
	WORK=$(fixed_work host gcc)
	export WORK SOURCE=${WORK%/*}/source STORE=$BATS_FILE_TMPDIR/store
	carom record -o "$STORE" -F 4000 --mode timer -- "$WORK" 600
}

teardown() { screen_close; }

# annotated JQ_FILTER ANNOTATE_ARGUMENT...: of the first function.
annotated() { carom annotate --format json "${@:2}" 2>/dev/null | jq -er ".functions[0] | $1"; }

line_share() { annotated ".lines[] | select(.depth == 0 and (.text // \"\" | contains(\"$1\"))).percent" "${@:2}"; }

@test "annotate: a line's share includes what is inlined into it, for GCC and clang" {
	carom record -o clang -F 4000 --mode timer -- "$(fixed_work clang clang-14)" 600
	for store in "$STORE" clang; do
		near "$(line_share 'three quarters' compare "$store" --source-dir "$SOURCE")" 75 9
		near "$(line_share 'one quarter' compare "$store" --source-dir "$SOURCE")" 25 9
		annotated '[.lines[] | select(.depth == 1 and .function == "stir").percent] | add > 90' compare "$store"
	done
}

@test "annotate: lines and instructions each add up to the report's count" {
	samples=$(field '.rows[] | select(.name == "compare").self' "$STORE")
	annotated ".samples == $samples and ([.lines[] | select(.depth == 0).samples] | add) == $samples and
		([.instructions[].samples] | add) == $samples" compare "$STORE" --context 0
}

@test "annotate: the instructions are at objdump's addresses" {
	objdump --disassemble=compare --no-show-raw-insn "$WORK" | awk -F'[ :]+' '/^ +[0-9a-f]+:/ { print "0x" $2 }' >expected
	annotated '.instructions[].address' compare "$STORE" --full | diff expected -
	holds "$(annotated '.instructions | length' compare "$STORE" --context 1) < $(wc -l <expected)"
}

@test "annotate: a function that exists only inlined" {
	samples=$(field '[.rows[] | select(.name == "stir").self] | add' "$STORE" --inline)
	annotated ".samples == $samples and all(.instructions[]; .function == \"stir\")" stir "$STORE" --full
	run -0 carom annotate stir "$STORE" --source-dir "$SOURCE"
	contains "$output" "inlined in compare" "value = value * 1664525U" fixed_work.h
}

@test "annotate: /usr/src/debug is found by a sysroot, a map or a folder" {
	run -0 --separate-stderr carom annotate -v compare "$STORE"
	contains "$stderr" "cannot find /usr/src/debug/work/1.0/source/fixed_work.c" --source-map
	lacks "$output" "three quarters"
	mkdir -p root/usr/src/debug/work/1.0
	cp -r "$SOURCE" root/usr/src/debug/work/1.0
	for option in --sysroot=root --source-dir="$SOURCE" --source-map=/usr/src/debug/work/1.0/source/="$SOURCE" \
		--source-map=/usr/src=root/usr/src/; do
		run -0 --separate-stderr carom annotate compare "$STORE" "$option"
		contains "$output" "three quarters"
		lacks "$stderr" "cannot find"
	done
	run -0 carom annotate compare "$STORE" --source-map=/usr/src/debug/wo=root/usr/src/debug/work
	contains "$output" "cannot find"
	run -2 carom annotate compare "$STORE" --source-map nowhere
	contains "$output" FROM=TO
}

@test "annotate: CRLF and a BOM change nothing, and control characters stay text" {
	cp -r "$SOURCE" source
	carom annotate compare "$STORE" --source-dir source >clean
	sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' source/*
	carom annotate compare "$STORE" --source-dir source | diff clean -
	sed -i 's/three quarters/\x1b[2J/' source/fixed_work.c
	contains "$(carom annotate compare "$STORE" --source-dir source)" '/* \x1b[2J */'
}

@test "annotate: no lines, no file and no such function are each explained" {
	objcopy --strip-debug "$WORK" program
	carom record -o store --mode timer -- ./program 100
	run -0 --separate-stderr carom annotate compare store
	contains "$stderr" "no source lines" "-g"
	contains "$output" "imul"
	run -1 carom annotate Compar store
	contains "$output" "no sample is in 'Compar'" "like it" "  compare"
	rm program
	objcopy --only-keep-debug "$WORK" debug
	run -0 carom annotate compare store --debug-dir debug --source-dir "$SOURCE"
	contains "$output" "only source lines are shown" "three quarters"
	run -2 carom annotate
}

@test "annotate: a C++ function needs no parameter list" {
	"$CAROM" record -o store --mode timer -- "$(fixed_work c++ g++ -x c++)" 100
	[ "$(annotated .name compare store)" = "compare(void const*, void const*)" ]
}

@test "annotate: one key leads there from top, and any key back" {
	screen_open 120 60
	type_line "carom top '$STORE' --source-dir '$SOURCE'"
	see '^>.* compare$'
	press a
	see 'compare in fixed_work: [0-9]+ samples' '% .*three quarters' 'Address'
	press x
	see '^>.* compare$'
	press p a
	see 'Move to a function first'
}

#!/usr/bin/env bats
# Debian's armhf perf records on the board, and carom imports and annotates that. One boot serves all.

load board
load ../perf

OWN='compare|sort_items|main|loop[0-3]'

setup_file() {
	need_packages linux-perf
	WORK=$(fixed_work thumb "$ARM_CC" -mthumb)
	export WORK
	cd "$BATS_FILE_TMPDIR" || return
	"$ARM_CC" -g -rdynamic "$TOP/tests/cli/programs/pools.S" -o pools
	put_loops
	put "$WORK"
	cp -r "${WORK%/*}/source" root/
	arm-linux-gnueabihf-strip -o root/usr/bin/pools pools
	on_board --put "$(board_perf)" <<'END'
record() { perf record -q --no-bpf-event -N "$@"; }
cat /proc/kallsyms >kallsyms
record -o cores.data -a -e cycles -c 100000 -- sh -c 'for n in 0 1 2 3; do taskset $((1 << n)) loop$n 0.03 & done; wait'
record -o stacks.data -e cycles -c 100000 -z --call-graph dwarf,2048 -- fixed_work 40
record -o - -e cycles:GH --buildid-mmap -c 50000 -- pools >pools.data
carom import stacks.data -o own
carom annotate -v compare own --source-dir /source >annotated 2>annotated.log || cat annotated.log
END
	for name in cores stacks pools; do
		carom import "out/$name.data" -o "out/$name" --sysroot root --sysroot "$(board_libraries)" --kallsyms out/kallsyms
	done
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

# instructions FUNCTION STORE OPTION...: "ADDRESS code|data" for each row.
instructions() {
	carom annotate "$1" "out/$2" --full --format json "${@:3}" |
		jq -r '.functions[0].instructions[] | "\(.address) \(if .is_data then "data" else "code" end)"'
}

by_objdump() {
	arm-linux-gnueabihf-objdump --disassemble="$1" --no-show-raw-insn "$2" |
		awk -F'[ :\t]+' '/^ +[0-9a-f]+:/ { print "0x" $2, $3 ~ /^\./ ? "data" : "code" }'
}

@test "board: with the kernel patch, plain perf samples cycles on all four cores" {
	perf script -i out/cores.data -F comm,cpu >samples
	for cpu in 0 1 2 3; do
		count=$(grep -c "loop$cpu \[00$cpu\]" samples)
		near "$count" 300 40
		[ "$(board_json .samples cores --cpu $cpu --process "loop$cpu")" = "$count" ]
		holds "$(board_self "loop$cpu" cores --cpu $cpu --process "loop$cpu") > 80"
	done
	board_json '.event == "cycles" and .mode == "hardware"' cores
	lacks "$(cat out/dmesg.log)" "nobody cared"
}

@test "board: flat counts of 32-bit recordings equal perf report's" {
	for name in cores stacks; do
		diff <(perf_file_counts out/$name.data dso) <(carom_counts out/$name --by object)
		diff <(perf_file_counts out/$name.data comm | sed 's/:-1$/[exited]/' | sort) <(carom_counts out/$name --by thread)
		perf_file_counts out/$name.data sym --symfs root | only "$OWN" >expected
		carom_counts out/$name --sysroot root | only "$OWN" | diff expected -
	done
	diff <(perf_counts out/pools.data dso) <(carom_counts out/pools --by object)
}

@test "board: with :GH, --buildid-mmap gives the pipe form build IDs on a Cortex-A9" {
	run -0 board_report out/pools
	contains "$output" "samples of cycles " thumb_pool
	lacks "$output" "on trust"
}

@test "board: the kernel is named by --kallsyms or by --vmlinux, and else not at all" {
	perf_file_counts out/cores.data sym --kallsyms out/kallsyms --dsos '[kernel.kallsyms]' | cut -d' ' -f1 | sort -n >expected
	[ -s expected ]
	field '.rows[] | select(.object == "[kernel]").self' out/cores --all | sort -n | diff expected -
	carom import out/cores.data -o linked --vmlinux "$("$TOP/boards/qemu/run" --print vmlinux)"
	diff <(carom_counts out/cores | only 'handle_mm_fault|do_page_fault') <(carom_counts linked | only 'handle_mm_fault|do_page_fault')
	holds "$(field '[.rows[] | select(.object == "[kernel]")] | length' linked --all) > 10"
	run -0 carom import out/cores.data -o nameless
	contains "$output" --kallsyms
	[ -z "$(carom_counts nameless | only 'handle_mm_fault|do_page_fault')" ]
}

@test "board: perf's stack copies give whole Thumb-2 stacks through libc, on the host and the board" {
	for store in stacks own; do
		board_report out/$store --format folded --no-inline >lines
		holds "$(share '^fixed_work;_start;.*;main;sort_items;.+;compare$' lines ';compare$') > 99"
	done
	[ "$(board_json .samples stacks)" = "$(board_json .samples own)" ]
}

@test "board: annotate has objdump's instructions and literal pools, with or without symbols" {
	by_objdump compare "$WORK" >expected
	grep -q data expected
	instructions compare stacks --sysroot root | diff expected -
	for function in thumb_pool arm_pool; do
		by_objdump $function pools >expected
		[ "$(grep -c data expected)" = 3 ]
		instructions $function pools --debug-dir pools | diff expected -
		instructions $function pools --sysroot root | diff expected -
		run -0 carom annotate $function out/pools --sysroot root
		contains "$output" "=0xf8dfbf01" "=0xe92d4770f000bf04" ".word 0xf8dfbf01" "adds r2, r2, r1" "eors r2, r"
	done
}

@test "board: without capstone, annotate gives the lines' shares and says so" {
	contains "$(cat out/annotated.log)" "only source lines" "without capstone"
	near "$(awk '/three quarters/ { print $1 + 0 }' out/annotated)" 75 4
	near "$(awk '/one quarter/ { print $1 + 0 }' out/annotated)" 25 4
	lacks "$(cat out/annotated)" Address
}

#!/usr/bin/env bats
# Compiler profiles from the emulated board's counters.

load board
load ../cli/pgo

@test "instructions are preferred, with interrupts and without; the board's own carom has only raw counts" {
	local source=$PGO_PROGRAMS/calls.c
	need_packages clang-19 libc6-dev-armhf-cross
	clang-19 --target=armv7a-linux-gnueabihf -mthumb "${CLANG_FLAGS[@]}" "$source" -o calls
	put calls
	on_board <<'END'
carom record -o hardware -e cycles,instructions -c 100003 -- calls 0.3
carom record -o weighted -e cycles,instructions --mode weighted -F 5000 -- calls 0.2
carom pgo hardware --binary /usr/bin/calls -o raw.prof 2>raw.log
if carom pgo hardware --binary /usr/bin/calls --counts inferred -o none.prof 2>refused.log; then exit 1; fi
END
	contains "$(cat out/raw.log)" "raw samples" "built without capstone"
	contains "$(cat out/refused.log)" "built without capstone"
	grep -q '^brief:' out/raw.prof
	[ ! -e out/none.prof ]

	call=$(offset_of 'the indirect call' 'int main' "$source")
	for store in hardware weighted; do
		run -0 carom pgo out/$store --binary calls -o $store.prof
		contains "$output" "instructions samples" inferred
	done
	near "$(target_count hardware.prof main "$call" brief) / $(target_count hardware.prof main "$call" lengthy)" 9 4
	# The timer's few samples show only which is called more often.
	holds "$(target_count weighted.prof main "$call" brief) > $(target_count weighted.prof main "$call" lengthy)"
}

@test "GNU ld and lld, PIE or not, give the same hot function and line in Thumb-2" {
	local source=$WORKLOADS/01_split.c cc=(clang-19 --target=armv7a-linux-gnueabihf -mthumb)
	need_packages clang-19 lld-19 libc6-dev-armhf-cross
	"${cc[@]}" -O2 -g -fdebug-info-for-profiling -fPIE -c "$source" -o split.o
	mkdir -p root/usr/bin
	for program in {bfd,lld}-{pie,no-pie}; do
		"${cc[@]}" -fuse-ld="${program%%-*}" "-${program#*-}" -Wl,--build-id split.o -o "$program"
		arm-linux-gnueabihf-strip -o "root/usr/bin/$program" "$program"
	done
	on_board <<<'carom record -o store -F 5000 -- sh -ec "bfd-pie 0.04; bfd-no-pie 0.04; lld-pie 0.04; lld-no-pie 0.04"'
	for program in {bfd,lld}-{pie,no-pie}; do
		view=(store --process "$program" --debug-dir "$program")
		[ "$(board_json '.rows[0].name' "${view[@]}")" = work_60 ]
		[ "$(board_json '.rows[0].name' "${view[@]}" --by line)" = "01_split.c:$(line_of '6 * 37000' "$source")" ]
		carom pgo out/store --binary "$program" -o out.prof
		[ "$(hottest out.prof)" = "work_60 $(offset_of '6 * 37000' 'void work_60' "$source")" ]
	done
}

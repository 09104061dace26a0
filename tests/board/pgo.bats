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

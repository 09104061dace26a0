#!/usr/bin/env bats
# The harvest of a real program, put to use by the compilers and their coverage tools.
# shellcheck disable=SC2154 # the helpers set $pid
# bats file_tags=full

load ../helpers
load ../counters

setup_file() {
	need_compilers
	SOURCE=$(debian_source lua5.4)/src
	export SOURCE
}

# harvest_lua KIND OUT: then let it write its own profile under ./own.
harvest_lua() {
	program=$(counted_lua "$1")
	background with_endless_input env LLVM_PROFILE_FILE=own/lua.profraw GCOV_PREFIX=own \
		GCOV_PREFIX_STRIP=99 "$program" -e "$LUA_ROUND" >result
	eventually is_idle "$pid" result
	run -0 carom counters --pid "$pid" -o "$2"
	lacks "$output" promotion
	finish "$pid"
	echo '#define DEB_HOST_MULTIARCH "any"' >lua5.4-deb-multiarch.h
}

@test "clang -fprofile-use takes the counts and call targets of Lua's harvest" {
	harvest_lua clang out.profraw
	diff <(profile_text 19 own/lua.profraw) <(profile_text 19 out.profraw)
	llvm-profdata-19 merge out.profraw -o lua.profdata
	clang-19 -O2 -I. -DLUA_USE_POSIX -fprofile-use=lua.profdata -Werror -S -emit-llvm "$SOURCE/lmem.c"
	grep -qE '"function_entry_count", i64 [0-9]{5,}' lmem.ll
	grep -qE '!"VP", i32 0, i64 [0-9]{5,}' lmem.ll
}

@test "llvm-cov shows Lua's harvest as it shows the runtime's file" {
	harvest_lua coverage out.profraw
	llvm-profdata-19 merge out.profraw -o out.profdata
	llvm-profdata-19 merge own/lua.profraw -o own.profdata
	llvm-cov-19 export "$program" -format lcov -instr-profile out.profdata >out.lcov
	llvm-cov-19 export "$program" -format lcov -instr-profile own.profdata | diff - out.lcov
	grep -qE '^FNDA:[0-9]{5,},luaD_precall' out.lcov
}

@test "gcov and gcc -fprofile-use take Lua's harvest" {
	harvest_lua gcc out
	diff -r own out
	holds "$(gcov_calls luaD_precall out "${program%/*}") > 100000"
	# GCC knows a static function by the object's name too, so that must be as it was.
	cd out
	gcc -O2 -I.. -DLUA_USE_POSIX -fprofile-use -Werror -fdump-ipa-profile=dump -c "$SOURCE/lmem.c" -o lua-lmem.o
	grep -qE 'Indirect call counter all: [0-9]{5,}' dump
}

@test "the joined report gives each of Lua's functions the calls that gcov computes" {
	program=$(counted_lua gcc)
	background with_endless_input "$program" -e "$LUA_ROUND" >result
	eventually is_idle "$pid" result
	carom counters --pid "$pid" -o out
	carom counters --pid "$pid" --format store -o reading
	GCOV_PREFIX=unused carom record -F 500 -- "$program" "$WORKLOADS/mix.lua" 2 1
	field '.rows[] | select(.calls) | "\(.name) \(.calls)"' --counters reading | sort >joined
	cp "${program%/*}"/*.gcno out
	gcov --json-format --stdout out/*.gcda | jq -r '.files[].functions[] | "\(.name) \(.execution_count)"' |
		sort >computed
	holds "$(wc -l <joined) > 20"
	# gcov takes longjmp() and computed jumps for calls. For those two, clang's count is the truth.
	[ -z "$(comm -23 joined computed | sed -E '/^(luaV_execute|luaD_rawrunprotected) /d')" ]
	LLVM_PROFILE_FILE=truth.profraw "$(counted_lua coverage)" -e "$LUA_ROUND" </dev/null
	near "$(awk '$1 == "luaV_execute" { print $2 }' joined)" "$(calls luaV_execute truth.profraw)" 0
}

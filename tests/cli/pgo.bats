#!/usr/bin/env bats
# From samples to a rebuilt program, with clang.
# shellcheck disable=SC2154 # bats sets $stderr
# bats file_tags=full

load ../helpers
load pgo

setup_file() { need_compilers; }

# profile_lua CLANG DWARF_VERSION: records, reports and converts to lua.prof.
profile_lua() {
	program=$(lua "$1-dwarf$2" "$1" "${CLANG_FLAGS[@]}" "-gdwarf-$2")
	record store 1.5 "$program" "$WORKLOADS/mix.lua" 6 1
	[ "$(field '.rows[0].name' store)" = luaV_execute ]
	carom pgo store --binary "$program" -o lua.prof
	[[ $(head -1 lua.prof) == luaV_execute:* ]]
	"llvm-profdata-${1#clang-}" merge --sample lua.prof -o lua.profdata
	USE=("$1" "${CLANG_FLAGS[@]}" -fprofile-sample-use=lua.prof -Rpass-analysis=sample-profile
		-fno-caret-diagnostics)
}

rebuild_lua() {
	"$WORKLOADS/lua.sh" rebuilt "${USE[@]}" 2>remarks
	lacks "$(grep -v remark: remarks)" warning
	holds "$(applied remarks lvm.c) >= 50 && $(applied remarks lgc.c) >= 10"
	[ "$(./rebuilt "$WORKLOADS/mix.lua" 1 7)" = "$("$program" "$WORKLOADS/mix.lua" 1 7)" ]
}

rebuild_tables() {
	echo "#define DEB_HOST_MULTIARCH \"any\"" >lua5.4-deb-multiarch.h
	"${USE[@]}" -I. -c "$(debian_source lua5.4)/src/ltable.c" -Wno-unused-command-line-argument 2>remarks
	lacks "$(grep -v remark: remarks)" warning
	holds "$(applied remarks ltable.c) >= 5"
}

@test "clang 19 rebuilds Lua with a profile from DWARF 5" {
	profile_lua clang-19 5
	rebuild_lua
}

@test "clang 14 rebuilds Lua with a profile from DWARF 4" {
	profile_lua clang-14 4
	rebuild_lua
}

@test "clang 19 applies a profile of Lua from DWARF 4" {
	profile_lua clang-19 4
	rebuild_tables
}

@test "clang 14 applies a profile of Lua from DWARF 5" {
	profile_lua clang-14 5
	rebuild_tables
}

@test "inlined calls nest, and discriminators tell two on one line apart" {
	local source=$PGO_PROGRAMS/inlined.c calls inner loop
	calls=$(offset_of 'two calls' 'void outer' "$source")
	inner=$(offset_of 'the inner call' 'void middle' "$source")
	loop=$(offset_of 'the loop' 'void inner' "$source")
	for compiler in "clang-14 -gdwarf-4" "clang-19 -gdwarf-5"; do
		$compiler "${CLANG_FLAGS[@]}" -fno-unroll-loops "$source" -o program
		record store 1.2 ./program 0.1
		carom pgo store --binary program -o out.prof
		first=$(count_at out.prof "outer/$calls/middle/$inner/inner" "$loop")
		second=$(count_at out.prof "outer/$calls.1/middle/$inner/inner" "$loop")
		near "$second / $first" 3 0.8
		# Only if we write discriminators as clang numbers them does it find both copies.
		$compiler "${CLANG_FLAGS[@]}" -fprofile-sample-use=out.prof -Rpass-analysis=sample-profile \
			"$source" -o rebuilt 2>remarks
		contains "$(cat remarks)" "Applied $first samples" "Applied $second samples"
	done
}

@test "GNU ld and lld, PIE or not, give the same hot function and line" {
	local source=$WORKLOADS/01_split.c
	clang-19 -O2 -g -fdebug-info-for-profiling -fPIE -c "$source" -o split.o
	for linker in bfd lld; do
		for kind in -pie -no-pie; do
			clang-19 -fuse-ld=$linker $kind split.o -o program
			record store 0.3 ./program 0.1
			[ "$(field '.rows[0].name' store)" = work_60 ]
			contains "$(field '.rows[0].name' store --by line)" "01_split.c:$(line_of '6 * 37000' "$source")"
			carom pgo store --binary program -o out.prof
			[ "$(hottest out.prof)" = "work_60 $(offset_of '6 * 37000' 'void work_60' "$source")" ]
		done
	done
}

@test "clang favours the common side of a 90/10 branch" {
	need_test_tools
	for compiler in clang-14 clang-19; do
		$compiler "${CLANG_FLAGS[@]}" -no-pie "$BRANCH" -o program
		record_exactly store ./program 0.05
		carom pgo store --binary program -o out.prof
		near "$(clang_common_share $compiler out.prof)" 90 0.5
	done
}

@test "a program with no line tables is an error, and nothing is written" {
	clang-19 -O2 "$WORKLOADS/branch.c" -o program
	RECORD_OPTIONS=--no-stacks record store 0.1 ./program 0.1
	run -1 --separate-stderr carom pgo store --binary program -o out.prof
	contains "$stderr" "has no line tables" "-g"
	[ ! -e out.prof ]
}

@test "a program with no samples is an error, and an earlier profile stays" {
	clang-19 "${CLANG_FLAGS[@]}" "$WORKLOADS/branch.c" -o program
	clang-19 "${CLANG_FLAGS[@]}" "$WORKLOADS/01_split.c" -o other
	RECORD_OPTIONS=--no-stacks record store 0.1 ./program 0.1
	run -1 --separate-stderr carom pgo store --binary other -o out.prof
	contains "$stderr" "no samples are from other" "carom report --by object"
	[ ! -e out.prof ]

	echo earlier >out.prof
	clang-19 "${CLANG_FLAGS[@]}" -O0 "$WORKLOADS/branch.c" -o program
	run -1 --separate-stderr carom pgo store --binary program -o out.prof
	contains "$stderr" "$(readelf -n program | awk '/Build ID/ { print $3 }')" "give the build that ran"
	[ "$(cat out.prof)" = earlier ]
}

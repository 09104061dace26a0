#!/usr/bin/env bats
# What 'carom pgo' reads, writes and says: GCC's format, debug files, summaries, orders, comparisons.
# shellcheck disable=SC2154 # bats sets $stderr
# bats file_tags=full

load ../helpers
load pgo

# One recording of calls.c serves the tests that only read it.
setup_file() {
	need_compilers
	need_test_tools
	need_packages gcc-12 g++-12 libclang-rt-14-dev libclang-rt-19-dev
	export CALLS=$BATS_FILE_TMPDIR/calls STORE=$BATS_FILE_TMPDIR/store
	clang-19 "${CLANG_FLAGS[@]}" "$PGO_PROGRAMS/calls.c" -o "$CALLS"
	record "$STORE" 1.5 "$CALLS" 0.1
}

pgo() { carom pgo "$STORE" --binary "$CALLS" "$@"; }

# word FILE INDEX: that 32-bit word, in hexadecimal.
word() { od -An -tx4 -j $((4 * $2)) -N4 "$1" | tr -d ' '; }

@test "a program from GCC gets a profile that GCC applies to a 90/10 branch" {
	for dwarf in -gdwarf-4 -gdwarf-5; do
		gcc-12 -O2 -no-pie $dwarf "$BRANCH" -o program
		record_exactly store ./program 0.05
		run -0 carom pgo store --binary program -o out.afdo
		contains "$output" "for GCC 12" "-fauto-profile=out.afdo"
		near "$(gcc_common_share gcc-12 out.afdo)" 90 0.5
	done
}

@test "GCC finds the counts of C++ functions by their mangled names" {
	g++-12 -x c++ -O2 -no-pie -g "$BRANCH" -o program
	record_exactly store ./program 0.05
	carom pgo store --binary program -o out.afdo
	grep -q _Z6choosej out.afdo
	near "$(gcc_common_share g++-12 out.afdo)" 90 0.5
}

@test "each GCC gets its own version of the format" {
	pgo --gcc-version 11 -o 11.afdo
	pgo --gcc-version 12.2.0 -o 12.afdo
	pgo --format GCC --gcc-version 15 -o 15.afdo
	pgo --gcc-version 16 -o 16.afdo
	[ "$(word 11.afdo 1) $(word 12.afdo 1) $(word 15.afdo 1) $(word 16.afdo 1)" = \
		"00000001 00000002 00000002 00000003" ]
	[ "$(word 12.afdo 3) $(word 16.afdo 3)" = "aa000000 a8000000" ]
	# Version 1 pads its strings to words.
	[ $(($(stat -c %s 11.afdo) % 4)) -eq 0 ]
	gcc-12 -O2 -g -Werror -fauto-profile=12.afdo -c "$PGO_PROGRAMS/calls.c"
	run -1 gcc-12 -O2 -g -fauto-profile=11.afdo -c "$PGO_PROGRAMS/calls.c"
	contains "$output" "version 1 does not match 2"
}

@test "a profile for the other compiler needs its version, and comes with a remark" {
	run -1 pgo --format gcc -o out.afdo
	contains "$output" "--gcc-version"
	[ ! -e out.afdo ]
	run -0 pgo --gcc-version 12 -o out.afdo
	contains "$output" "code that GCC did not make"
}

@test "a stripped program and its debug file give the same profile, whichever is named" {
	mkdir debug stripped
	objcopy --only-keep-debug "$CALLS" debug/calls.debug
	strip "$CALLS" -o stripped/calls
	# Away from the recorded path, where the whole file still is.
	record store 0.3 stripped/calls 0.1
	run -1 carom pgo store --binary stripped/calls -o out.prof
	contains "$output" "no line tables" "--debug-dir"
	carom pgo store --binary "$CALLS" -o whole.prof
	carom pgo store --binary stripped/calls --debug-dir debug -o first.prof
	carom pgo store --binary debug/calls.debug -o second.prof
	cmp whole.prof first.prof
	cmp whole.prof second.prof

	rm stripped/calls
	run -1 carom pgo store --binary debug/calls.debug -o out.prof
	contains "$output" "holds no code" "--sysroot"
	[ ! -e out.prof ]
}

@test "a shared library gets its own profile, with the calls that go through its PLT" {
	clang-19 "${CLANG_FLAGS[@]}" -fPIC -shared -Dmain=run "$PGO_PROGRAMS/calls.c" -o libcalls.so
	echo 'int run(int, char **); int main(int n, char **v) { return run(n, v); }' >main.c
	clang-19 -O2 main.c -L. -lcalls -Wl,-rpath,"$PWD" -o program
	record store 0.6 ./program 0.1
	carom pgo store --binary libcalls.so -o out.prof
	direct=$(target_count out.prof lengthy \
		"$(offset_of 'the direct call' 'unsigned lengthy' "$PGO_PROGRAMS/calls.c")" helper)
	near "$(head_count out.prof helper) / $direct" 1 0.2
	run -1 grep -E '^main:|@plt' out.prof
}

@test "stores add up, and selectors leave parts out" {
	clang-19 "${CLANG_FLAGS[@]}" "$WORKLOADS/01_split.c" -o first
	cp first second
	record one 0.3 ./first 0.1
	record two 0.3 ./second 0.1
	used() { carom pgo "$@" --binary first -o out.prof 2>&1 | sed -n 's/.*used [0-9]* of the \([0-9]*\) .*/\1/p'; }
	[ "$(used one two)" -eq $(($(used one) + $(used two))) ]
	[ "$(used one two --process second)" -eq "$(used two)" ]
	run -1 carom pgo one two --binary first --process third -o none.prof
	contains "$output" "no samples match"
}

@test "the summary gives the samples and the hot functions, and has no advice for a good profile" {
	run -0 --separate-stderr pgo -o out.prof
	[ -z "$output" ]
	contains "$stderr" "cpu-clock samples in $CALLS" "inferred" "hot functions (90% of the samples): " \
		"-fprofile-sample-use=out.prof"
	lacks "$stderr" warning
	lacks "$stderr" "build with"
}

@test "too few samples and raw counts are warnings" {
	RECORD_OPTIONS="-F 500" record store 0.2 "$CALLS" 0.1
	run -0 carom pgo store --binary "$CALLS" -o out.prof
	contains "$output" "warning: too few samples" "times as long"
	[ -s out.prof ]
	run -0 pgo --counts raw -o out.prof
	contains "$output" "warning: raw samples measure time"
}

@test "the summary names the flags that would help" {
	echo "#include \"$PGO_PROGRAMS/namesake.c\"" >second.c
	build() {
		clang-19 -O2 -g "$@" -DSECOND -c second.c
		clang-19 -O2 -g "$@" "$PGO_PROGRAMS/namesake.c" second.o -o program
		RECORD_OPTIONS=--no-stacks record store 0.2 ./program 0.1
	}
	build
	run -0 carom pgo store --binary program -o out.prof
	contains "$output" "build with -fdebug-info-for-profiling" "functions are named work" \
		-funique-internal-linkage-names "no call stacks"
	build -fdebug-info-for-profiling -funique-internal-linkage-names
	run -0 carom pgo store --binary program -o out.prof
	lacks "$output" "build with"
	[ "$(grep -c '^_ZL4workv.__uniq' out.prof)" -eq 2 ]

	clang-19 -O2 -DSECOND -c "$PGO_PROGRAMS/namesake.c" -o second.o
	clang-19 "${CLANG_FLAGS[@]}" "$PGO_PROGRAMS/namesake.c" second.o -o program
	record store 0.2 ./program 0.1
	run -0 carom pgo store --binary program -o out.prof
	contains "$output" "% of the samples are in code with no line tables"
}

@test "lld, gold and GNU ld put the hot functions in the order given" {
	run -0 pgo --order symbols
	contains "$output" 'order of the hot functions to symbols'
	pgo --order sections --linker gold
	pgo --order script --linker bfd -o out.prof
	contains "$(cat symbols)" brief lengthy helper
	lacks "$(cat symbols)" unused
	clang-19 -O2 -g -ffunction-sections -fprofile-sample-use=out.prof -c "$PGO_PROGRAMS/calls.c"
	# The C library's start-up code has no section for each function.
	grep -Ex 'brief|lengthy|helper|main' symbols >ours
	for link in "lld -Wl,--symbol-ordering-file=symbols" "gold -Wl,--section-ordering-file=sections" "bfd -Wl,-T,script"; do
		# shellcheck disable=SC2086 # two words
		clang-19 calls.o -fuse-ld=$link -o program
		nm -n program | awk '{ print $3 }' | grep -Fxf ours | diff ours -
		./program 0
	done
}

# instrument CLANG_VERSION FLAG SOURCE: to run.profdata.
instrument() {
	"clang-$1" -O2 "$2" "$3" -o instrumented
	LLVM_PROFILE_FILE=run.profraw ./instrumented 0.05
	"llvm-profdata-$1" merge run.profraw -o run.profdata
}

@test "--compare scores each function against an instrumented profile" {
	for version in 14 19; do
		instrument $version -fprofile-instr-generate "$PGO_PROGRAMS/calls.c"
		pgo --compare run.profdata >table
		# Of the 11 calls in 10 turns, 9 are of brief().
		near "$(awk '$NF == "brief" { print $5 + 0 }' table)" 81.8 0.1
		near "$(awk '$NF == "brief" { print $4 + 0 }' table)" 81.8 12
		holds "$(awk '/^Overlap of entries/ { print $NF + 0 }' table) > 85"
	done
	instrument 19 -fprofile-generate "$PGO_PROGRAMS/calls.c"
	run -0 --separate-stderr pgo --compare run.profdata
	contains "$output" "Overlap of highest counts" lengthy
	lacks "$output" Entries
}

@test "--compare refuses what it cannot use, and then nothing is written" {
	echo 'int other(void) { return 0; }' >other.c
	clang-19 -fprofile-instr-generate -Wl,--defsym=main=other other.c -o instrumented
	LLVM_PROFILE_FILE=run.profraw ./instrumented
	llvm-profdata-19 merge run.profraw -o run.profdata
	run -1 pgo --compare run.profdata -o out.prof
	contains "$output" "is it of the same program?"
	run -1 pgo --compare run.profraw -o out.prof
	contains "$output" "llvm-profdata merge"
	head -c -9 run.profdata | head -c 600 >cut.profdata
	run -1 pgo --compare cut.profdata -o out.prof
	contains "$output" cut.profdata damaged
	run -1 pgo --compare missing -o out.prof
	contains "$output" "cannot read missing"
	[ ! -e out.prof ]
}

@test "wrong usage is refused, and no input is overwritten" {
	cp "$CALLS" program
	run -2 carom pgo "$STORE" --binary program
	run -2 carom pgo "$STORE" --binary program -o ./program
	contains "$output" "would destroy an input"
	cmp program "$CALLS"
	run -2 pgo -o same --order same
	run -2 pgo -o out --gcc-version twelve
	run -2 pgo -o out --gcc-version 12 --format llvm
	run -1 carom pgo "$STORE" --binary "$PGO_PROGRAMS/calls.c" -o out
	contains "$output" "not an ELF file"
	run -1 pgo -o missing/out
	contains "$output" "cannot write missing/out"
}

#!/usr/bin/env bats
# carom counters --pid and --core, against what the compilers' own runtimes write.
# shellcheck disable=SC2154 # the helpers set $pid, and bats sets $stderr
# bats file_tags=full

load ../helpers
load ../counters

setup_file() { need_compilers; }

# matches_runtime VERSION FLAGS...
matches_runtime() {
	rm -rf own
	serve "$(service "clang-$1" "${@:2}")"
	ask service work 1000
	ask service threads 50
	carom counters --pid "$pid" -o out.profraw
	carom counters --pid "$pid" --format text -o out.text
	finish "$pid"
	same_profile "$1" out.profraw own/*
	same_profile "$1" out.text own/*
}

# refused PART... -- ARGUMENT...: carom counters fails, says so, and writes nothing.
refused() {
	local parts=()
	while [ "$1" != -- ]; do
		parts+=("$1")
		shift
	done
	run -1 carom counters "${@:2}" -o refused.out
	contains "$output" "${parts[@]}"
	[ ! -e refused.out ]
}

exit_on_term() { gcc -c "$COUNTED/exit_on_term.c" && echo exit_on_term.o; }

# poke FILE SYMBOL OFFSET BYTES: change a constant in a program.
poke() {
	local address
	address=$(nm "$1" | awk -v name="$2" '$3 == name { print $1 }')
	printf %b "$4" | dd of="$1" bs=1 seek=$((0x$address + $3)) conv=notrunc status=none
}

@test "clang 14 and 19: IR counts, call targets and sizes are the runtime's own" {
	for version in 14 19; do
		matches_runtime $version -fprofile-generate
		contains "$(cat harvested.txt)" 'add:720' 'twice:360' 'External Symbol **:120' '17:298' library_step
	done
}

@test "clang 14 and 19: front-end counts are the runtime's own" {
	for version in 14 19; do
		matches_runtime $version -fprofile-instr-generate -fcoverage-mapping
		[ "$(calls handle out.profraw $version)" = 1200 ]
	done
}

@test "lld, a fixed address, and value nodes on the heap" {
	matches_runtime 19 -fprofile-generate -fuse-ld=lld -Wl,--gc-sections -Wno-unused-command-line-argument
	matches_runtime 19 -fprofile-generate -no-pie -mllvm -vp-static-alloc=false -Wno-unused-command-line-argument
	contains "$(cat harvested.txt)" 'add:720'
}

@test "MC/DC bitmaps and single-byte coverage" {
	matches_runtime 19 -fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc
	grep -q '^0x[1-9a-f]' harvested.txt
	matches_runtime 19 -fprofile-generate -mllvm -pgo-block-coverage -Wno-unused-command-line-argument
	grep -q single_byte_coverage harvested.txt
	[ "$(calls twice out.profraw) $(calls victim out.profraw)" = "1 0" ]
}

@test "the text of one clang's program is read by the other's llvm-profdata" {
	serve "$(service clang-19 -fprofile-generate)"
	ask service work 1000
	carom counters --pid "$pid" --format text -o - >out.text
	[ "$(calls twice out.text 14)" = 300 ]
}

@test "GCC: the .gcda files are the runtime's own, byte for byte, even from a stripped program" {
	for flag in -fprofile-generate --coverage; do
		rm -rf own out
		split_symbols "$(service gcc $flag)" stripped
		serve stripped
		ask service work 1000
		ask service threads 50
		run -0 carom counters --pid "$pid" -o out
		contains "$output" "wrote 2 .gcda files under out"
		finish "$pid"
		diff -r own out
	done
	[ "$(gcov_calls handle out "$(service gcc --coverage)")" = 1200 ]
}

@test "C++ inline functions in two object files, and a process whose first thread has left" {
	cat >shared.h <<'END'
struct Shape { virtual int sides() const { return 0; } };
struct Square : Shape { int sides() const override { return 4; } };
template <int N> __attribute__((noinline)) int repeat(const Shape &shape) {
	int sum = 0;
	for (int i = 0; i < N; i++) sum += shape.sides();
	return sum;
}
END
	echo 'int other() { return repeat<100>(Square()) + repeat<7>(Shape()); }' >other.cpp
	cat >first.cpp <<'END'
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
int other();
static pthread_t first;
__attribute__((no_profile_instrument_function)) static void *rest(void *) {
	pthread_join(first, nullptr);
	dprintf(1, "resting");
	for (;;) pause();
}
int main() {
	pthread_t thread;
	first = pthread_self();
	if (repeat<100>(Square()) + other()) pthread_create(&thread, nullptr, rest, nullptr);
	pthread_exit(nullptr);
}
END
	for compiler in g++ clang++-19; do
		$compiler -O2 -fprofile-generate -include shared.h first.cpp other.cpp "$(exit_on_term)" -o program
		: >said
		background env LLVM_PROFILE_FILE=own.profraw GCOV_PREFIX=own GCOV_PREFIX_STRIP=99 ./program >said
		eventually grep -q resting said
		carom counters --pid "$pid" -o "$compiler.out"
		finish "$pid"
	done
	diff -r own g++.out
	contains "$(gcov-dump own/*.gcda)" sum_max=200
	diff <(profile_text 19 own.profraw) <(profile_text 19 clang++-19.out)
	contains "$(profile_text 19 clang++-19.out)" _ZNK6Square5sidesEv:200
}

@test "a temporal profile keeps its order of first calls" {
	serve "$(service clang-19 -fprofile-generate -mllvm -pgo-temporal-instrumentation -Wno-unused-command-line-argument)"
	ask service work 1000
	carom counters --pid "$pid" --binary "/proc/$pid/exe" -o out.profraw
	refused "use --format profraw" -- --pid "$pid" --format text
	contains "$(profile_text 19 out.profraw)" work,handle,twice, twice:300
}

@test "--strip 0 keeps the whole recorded path" {
	folder=$(service gcc --coverage)
	serve "$folder"
	carom counters --pid "$pid" --strip 0 -o out
	[ -s "out$folder/service.gcda" ]
}

@test "two harvests and a kill leave 1,000 calls, and the service is undisturbed" {
	serve "$(service clang-19 -fprofile-instr-generate -fcoverage-mapping)"
	ask service work 1000
	eventually grep -q 'S (sleeping)' "/proc/$pid/status"
	switches=$(grep ctxt_switches "/proc/$pid/status")
	carom counters --pid "$pid" -o out.profraw
	carom counters --pid "$pid" -o out.profraw
	[ "$(grep ctxt_switches "/proc/$pid/status")" = "$switches" ]
	ask service work 5
	kill -9 "$pid"
	[ "$(calls handle out.profraw)" = 1000 ]
	[ "$(cat own/* | wc -c)" = 0 ]
}

@test "a forked child is read by itself, and its inherited counts are pointed out" {
	serve "$(service clang-19 -fprofile-generate)"
	ask service work 100
	pipes child
	ask service fork
	child=$(await child)
	ask child work 100
	run carom counters --pid "$child" -o child.profraw
	kill -9 "$child"
	contains "$output" "forked without exec"
	carom counters --pid "$pid" -o parent.profraw
	[ "$(calls twice parent.profraw) $(calls twice child.profraw)" = "30 60" ]
}

@test "--binary takes one library, and refuses another build" {
	folder=$(service clang-19 -fprofile-generate)
	serve "$folder"
	ask service work 1000
	carom counters --pid "$pid" --binary "$folder/libcounted.so" -o out.profraw
	[ "$(profile_text 19 out.profraw | grep -c 'Func Hash')" = 1 ]
	refused "another build" -- --pid "$pid" --binary "$(service clang-14 -fprofile-generate)/service"
}

@test "a program that was replaced on disk is read as it runs" {
	cp -r "$(service clang-19 -fprofile-generate)" app
	serve app
	ask service work 1000
	rm app/service
	cp "$(service clang-14 -fprofile-generate)/service" app/
	carom counters --pid "$pid" -o out.profraw
	[ "$(calls twice out.profraw)" = 300 ]
}

@test "a stripped program needs its symbols, now or later, or the user's word" {
	split_symbols "$(service clang-19 -fprofile-generate)" stripped
	serve stripped
	ask service work 1000
	refused "is stripped" --debug-dir --raw-version -- --pid "$pid"
	refused "do not all have the layout of raw profile version 8" -- --pid "$pid" --raw-version 8:ir
	carom counters --pid "$pid" --debug-dir stripped.debug -o debug.profraw
	carom counters --pid "$pid" --raw-version 10:IR -o told.profraw
	carom counters --pid "$pid" --format store -o reading
	finish "$pid"
	mv stripped elsewhere
	refused "only the debug file was found" -- reading --debug-dir stripped.debug
	carom counters reading --debug-dir stripped.debug --debug-dir elsewhere -o later.profraw
	for file in debug told later; do same_profile 19 $file.profraw own/*; done
}

@test "a program that lacks only its version symbol is not called stripped" {
	cp -r "$(service clang-19 -fprofile-instr-generate)" app
	objcopy --strip-symbol __llvm_profile_raw_version app/service
	serve app
	ask service work 1000
	refused "has symbols, but not __llvm_profile_raw_version" --raw-version -- --pid "$pid"
	carom counters --pid "$pid" --raw-version 10:frontend -o out.profraw
	finish "$pid"
	same_profile 19 out.profraw own/*
}

@test "an unknown raw version, and unknown flags, are refused" {
	cp -r "$(service clang-19 -fprofile-generate)" app
	poke app/service __llvm_profile_raw_version 0 '\x0c'
	serve app
	refused "raw profile version is 12" "7 to 11" -- --pid "$pid"
	cp -r "$(service clang-19 -fprofile-generate)" flagged
	poke flagged/service __llvm_profile_raw_version 4 '\x01'
	serve flagged other
	refused "flags 0x100000100000000" -- --pid "$pid"
}

@test "objects of two clang versions in one program are refused, stripped or not" {
	clang-19 -fprofile-generate "$(service clang-19 -fprofile-generate)/service.o" \
		"$(service clang-14 -fprofile-generate)/library.o" -o service
	serve .
	refused "different clang versions" -- --pid "$pid"
	mkdir stripped
	strip service -o stripped/service
	serve stripped other
	refused "no single raw profile version" -- --pid "$pid" --format store
}

@test "a library of another clang version needs the text format" {
	mkdir app
	cp "$(service clang-19 -fprofile-generate)/service" "$(service clang-14 -fprofile-generate)/libcounted.so" app
	serve app
	ask service work 1000
	refused "different raw formats" "--format text" -- --pid "$pid"
	carom counters --pid "$pid" --format text -o out.text
	contains "$(profile_text 19 out.text)" library_step twice:300
}

@test "an unknown GCC release is refused" {
	cp -r "$(service gcc --coverage)" app
	LC_ALL=C sed -i 's/\*22B/*22C/g' app/service app/libcounted.so
	serve app
	refused "from GCC 22" "11 to 16" -- --pid "$pid"
}

@test "continuous mode: the live counters are read, and the program's file is not changed" {
	folder=$(service clang-19 -fprofile-instr-generate -mllvm -runtime-counter-relocation -Wno-unused-command-line-argument)
	split_symbols "$folder" stripped
	for program in "$folder" stripped; do
		rm -rf own
		PROFILE_FILE=own/%c%m.profraw serve "$program"
		ask service work 1000
		before=$(cat own/* | sha256sum)
		carom counters --pid "$pid" -o out.profraw
		[ "$(cat own/* | sha256sum)" = "$before" ]
		ask service work 0
		finish "$pid"
		[ "$(calls handle out.profraw)" = 1000 ]
		[ "$(calls library_step out.profraw)" = 100 ]
	done
}

@test "a function with an impossible count is named and left out, and the rest merges" {
	serve "$(service clang-19 -fprofile-generate)"
	ask service work 1000
	ask service plant
	for format in profraw text; do
		run -0 carom counters --pid "$pid" --format $format -o out
		contains "$output" "victim in " "impossible counts, and is left out"
		lacks "$(profile_text 19 out 2>&1)" victim
		[ "$(calls twice out)" = 300 ]
	done
	serve "$(service gcc --coverage)" other
	ask other work 1000
	ask other plant
	run -0 carom counters --pid "$pid" -o gcda
	contains "$output" "victim in " "left out"
	[ "$(gcov_calls twice gcda "$(service gcc --coverage)")" = 300 ]
	[ "$(gcov_calls victim gcda "$(service gcc --coverage)")" = 0 ]
}

# loop_warnings PROGRAM [ARGUMENT]
loop_warnings() {
	: >said
	background env LLVM_PROFILE_FILE=/dev/null "$@" >said
	eventually grep -q resting said
	run -0 carom counters --pid "$pid" -o out.profraw
}

@test "counter promotion that hides a main loop is reported with its flag" {
	flag='-mllvm -do-counter-promotion=false'
	clang-19 -O2 -fprofile-generate "$COUNTED/main_loop.c" -o promoted
	# shellcheck disable=SC2086 # two words
	clang-19 -O2 -fprofile-generate $flag "$COUNTED/main_loop.c" -o honest
	loop_warnings ./promoted
	contains "$output" "show no main loop" "$flag"
	loop_warnings ./promoted pointer
	contains "$output" "hides a loop in main" "$flag"
	loop_warnings ./honest
	lacks "$output" promotion
	loop_warnings ./honest pointer
	lacks "$output" promotion
}

take_core() {
	need_packages gdb
	gdb -q -nx -batch -iex 'set debuginfod enabled off' --readnever -p "$pid" -ex 'gcore core' >gdb.log 2>&1
}

@test "a core file gives what the process gave, once its program is found" {
	cp -r "$(service clang-19 -fprofile-generate)" app
	serve app
	ask service work 1000
	take_core
	finish "$pid"
	carom counters --core core -o out.profraw
	same_profile 19 out.profraw own/*
	mv app moved
	refused "takes the program that ran" app/service -- --core core
	carom counters --core core --binary moved/service --binary moved/libcounted.so -o moved.profraw
	cmp out.profraw moved.profraw
	refused "another build" -- --core core --binary "$(service clang-14 -fprofile-generate)/service"
	head -c 100000 core >short
	refused "cut short" -- --core short --debug-dir moved
	refused "not a core file" -- --core moved/service
}

@test "a core file of GCC's program with no build ID" {
	folder=$(service gcc -fprofile-generate)
	gcc -fprofile-generate -Wl,--build-id=none "$folder"/{service,library}.o -o service
	serve .
	ask service work 1000
	take_core
	finish "$pid"
	mv service moved
	carom counters --core core --binary moved -o out
	diff -r own out
}

@test "mistakes are named" {
	background sleep 60
	refused "no instrumentation counters" -fprofile-generate -- --pid "$pid"
	kill "$pid"
	wait "$pid" || true
	refused "there is no process $pid" -- --pid "$pid"
	refused "cannot read absent" -- --core absent
	serve "$(service gcc --coverage)"
	refused "counters of GCC" "--format gcda" -- --pid "$pid" --format text
	run -2 carom counters --pid "$pid"
	run -2 carom counters --pid "$pid" --core core -o out
	run -2 carom counters --pid "$pid" --phase boot -o out
	contains "$output" "selectors need a store"
	run -2 carom counters --pid "$pid" --raw-version 10 -o out
	contains "$output" "10:ir"
}

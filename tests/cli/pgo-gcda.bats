#!/usr/bin/env bats
# carom pgo --format gcda: from the samples of a release build to GCC's -fprofile-use.
# shellcheck disable=SC2154 # bats sets $stderr
# bats file_tags=full

load ../helpers
load pgo

TRAPS=$PGO_PROGRAMS/traps.cpp

setup_file() {
	need_packages gcc-11 g++-11 gcc-12 g++-12
	need_test_tools
}

convert() { carom pgo store --binary record/program --format gcda --notes notes -o use "$@"; }

# prepare COMPILER ARGUMENT...: the first two builds.
prepare() {
	gcda_build record "$@"
	gcda_build notes "$@"
}

# follows_traps VERSION FLAG...
follows_traps() {
	rm -rf use
	prepare "g++-$1" -no-pie "${@:2}" "$TRAPS"
	record_exactly store record/program 10000
	convert
	gcda_errors "gcov-$1" | tee errors
	[ "$(wc -l <errors)" -eq "$(grep -c '// runs' "$TRAPS")" ]
	awk '$2 < -3 || $2 > 3 { exit 1 }' errors
	gcda_build use "g++-$1" -no-pie "${@:2}" "$TRAPS"
	use/program 100
}

@test "gcda: exact samples give each line its count, with GCC 11 and 12 and with LTO" {
	follows_traps 11
	follows_traps 12
	follows_traps 12 -flto
}

@test "gcda: each copy of an inlined function has its own branch, and no correction is needed" {
	prepare g++-12 -no-pie "$TRAPS"
	record_exactly store record/program 10000
	convert
	gcda_build use g++-12 -no-pie "$TRAPS" -fno-profile-correction -fdump-ipa-profile_estimate=dump
	shares=$(sed -n '/^void inlines_twice/,/^}/p' use/dump | grep -A1 '^ *if (' | grep -oP '\[\K[0-9.]+(?=%)' | xargs)
	near "${shares% *}" 50 2
	near "${shares#* }" 10 2
}

@test "gcda: timer samples give an indirect call its target, and a loop with no sampled entry its counts" {
	prepare g++-12 "$TRAPS"
	record store 0.5 record/program 5000000
	run -0 convert
	contains "$output" "wrote 1 .gcda file under use" "--print-flags use"
	gcda_build use g++-12 "$TRAPS" -fopt-info-optimized=done -fdump-ipa-profile_estimate=dump
	contains "$(cat use/done)" "Indirect call -> direct call"
	holds "$(sed -n '/^int main/,/^}/p' use/dump | grep -oP '\[count: \K[0-9]+' | sort -n | tail -1) > 100"
}

@test "gcda: a program and its library get one folder, laid out as the notes are" {
	# The dump spells out a type that has no name, over several lines.
	echo 'volatile int n; struct { int step; } *volatile none;
		void work(int i) { for (int j = 0; j < 20; j++) n += none ? none->step : i; }' >lib.c
	echo 'extern volatile int n; void work(int);
		int main(void) { for (int i = 0; i < 5000000; i++) { work(i); for (int j = 0; j < 20; j++) n ^= j; } }' >app.c
	build() {
		mkdir -p "$1/lib"
		# shellcheck disable=SC2046 # words
		gcc -O2 -Werror $(carom pgo --format gcda --print-flags "$1") -fPIC -shared lib.c -o "$1/lib/libwork.so"
		gcda_build "$1" gcc "$PWD/app.c" -Llib -lwork "-Wl,-rpath,$PWD/$1/lib"
	}
	build record
	build notes
	record store 0.3 record/program
	convert --binary record/lib/libwork.so
	[ "$(cd use && find . -name '*.gcda' | sort | xargs)" = "./lib/libwork.so-lib.gcda ./program-app.gcda" ]
	cp notes/lib/*.gcno use/lib
	holds "$(gcov --stdout use/lib/*.gcda | awk -F: '/void work/ { print $1 + 0; exit }') > 100"
	build use
}

@test "gcda: a static function keeps its counts in the notes' own folder, and another folder draws a warning" {
	echo 'volatile int n; __attribute__((noinline)) static void work(int i) { n += i; }
		int main(void) { for (int i = 0; i < 1000; i++) work(i); }' >app.c
	# build STEP FOLDER: from outside it, as "make O=FOLDER" does.
	build() {
		mkdir -p "$2"
		# shellcheck disable=SC2046 # words
		gcc-12 -O2 -Werror -no-pie $(carom pgo --format gcda --print-flags "$1") app.c -o "$2/program"
	}
	build record record
	build notes notes
	record_exactly store record/program
	run -0 convert
	contains "$output" "warning: GCC drops the counts of static functions"
	run -1 build use use
	contains "$output" "not found in profile data"
	run -0 carom pgo store --binary record/program --notes notes -o notes/
	[[ $output != *"static functions"* ]]
	build use notes
	rm -r notes use
	gcda_build notes gcc-12 -no-pie ../app.c
	run -0 convert
	[[ $output != *"static functions"* ]]
	gcda_build use gcc-12 -no-pie ../app.c
}

# refused PART...: the conversion fails, says so, and writes nothing.
refused() {
	run -1 convert
	contains "$output" "$@"
	[ ! -e use ]
}

@test "gcda: notes that are missing, damaged, moved or of an unknown GCC are refused" {
	cp "$TRAPS" traps.cpp
	prepare g++-12 -no-pie ../traps.cpp
	record_exactly store record/program 100
	mv notes good
	refused "cannot read the notes in notes"
	mkdir notes
	refused "no .gcno files" "--print-flags notes"
	cp good/*.gcno notes
	refused "dump" "is not beside it"
	cp good/*.profile notes
	sed -i 's/basic block/block/' notes/*.profile
	refused "does not show the graph" "--format gcc"
	cp good/*.profile notes
	printf '*09C' | dd of=notes/program-traps.gcno bs=1 seek=4 conv=notrunc
	refused "GCC 29" "GCC 11 to"
	head -c 500 good/*.gcno >notes/program-traps.gcno
	refused damaged
	sed -i '1a // One more line.' traps.cpp
	gcda_build notes g++-12 ../traps.cpp
	refused "do not fit" "from the source that ran"
	rm -r notes
	echo 'int other(int x) { return x + 1; }' >other.c
	gcda_build notes gcc -fPIC -shared ../other.c
	refused "none of the sampled functions"
}

@test "the flags of each step are printed, and a request that makes no sense is named" {
	[ "$(carom pgo --format gcc --print-flags use -o a.afdo)" = "-g -fauto-profile=a.afdo" ]
	contains "$(carom pgo --format llvm --print-flags use -o a.prof)" -fdebug-info-for-profiling -fprofile-sample-use=a.prof
	contains "$(carom pgo --gcc-version 12 --print-flags use -o a.afdo)" -fvect-cost-model=very-cheap
	contains "$(carom pgo --print-flags notes)" -ftest-coverage
	while IFS='|' read -r arguments message; do
		# shellcheck disable=SC2086 # words
		run -2 carom pgo $arguments
		contains "$output" "$message"
	done <<-END
		--print-flags record|--format gcda or gcc
		--format llvm --print-flags use|give its path with -o
		--format llvm --print-flags notes|only --format gcda has notes
		. --binary x --format gcda -o out|needs --notes DIR
		. --binary x --notes n -o -|folder of objects
		. --binary x --notes n -o out --counts raw|needs inferred counts
		. --binary x --binary y --order out|one --binary
		--check profile|--binary
	END
}

#!/usr/bin/env bats
# That counts reach the right function and line, and the check of whether they still do.
# shellcheck disable=SC2154 # bats sets $stderr
# bats file_tags=full

load ../helpers
load pgo

setup_file() {
	need_compilers
	need_packages g++-12
	need_test_tools
}

@test "GCC's lambdas and local functions each keep their own name, lines and branch" {
	cat >local.cpp <<-'END'
		volatile unsigned sink;
		#define APART __attribute__((noipa))
		APART void rare() { sink++; }
		namespace {
		struct A { APART void run(unsigned i) {
			if (i % 10)
				sink += i;
			else
				rare();
		} };
		struct B { APART void run(unsigned i) {
			if (i % 10 == 0)
				sink += i;
			else
				rare();
		} };
		}
		int main() {
			auto first = [](unsigned i) APART {
				if (i % 10)
					sink += i;
				else
					rare();
			};
			auto second = [](unsigned i) APART {
				if (i % 10 == 0)
					sink += i;
				else
					rare();
			};
			for (unsigned i = 0; i < 10000; i++) { A().run(i); B().run(i); first(i); second(i); }
		}
	END
	g++-12 -O2 -g -no-pie local.cpp -o program
	record_exactly store ./program
	run -0 carom pgo store --binary program -o out.afdo
	lacks "$output" "functions are named"
	g++-12 -O2 -g -fauto-profile=out.afdo -fdump-tree-optimized=dump -c local.cpp
	first_arm() { sed -n "/^;; Function.*($1,/,\$p" dump | grep -m1 -oP 'goto <bb.*\[\K[0-9.]+'; }
	near "$(first_arm _ZZ4mainENKUljE_clEj)" 90 2
	near "$(first_arm _ZZ4mainENKUljE0_clEj)" 10 2
	near "$(first_arm _ZN12_GLOBAL__N_11A3runEj)" 90 2
	near "$(first_arm _ZN12_GLOBAL__N_11B3runEj)" 10 2
}

@test "functions that the linker folded each get the counts, at their own lines" {
	cat >folded.c <<-'END'
		volatile unsigned sink;
		__attribute__((noinline)) void never(unsigned n) {
			while (n--)
				sink = sink * 31 + n;
		}
		__attribute__((noinline)) void hot(unsigned n) {
			// These comments
			// move the lines.
			while (n--)
				sink = sink * 31 + n;
		}
		int main(int argc, char **argv) { if (argc > 5) never(argc); hot(10000 * argc); }
	END
	for linker in lld gold; do
		clang-19 "${CLANG_FLAGS[@]}" -no-pie -fno-unroll-loops -ffunction-sections -fuse-ld=$linker -Wl,--icf=all folded.c -o program
		[ "$(nm program | awk '/ (hot|never)$/ { print $1 }' | uniq | wc -l)" -eq 1 ]
		record_exactly store ./program
		carom pgo store --binary program -o out.prof
		near "$(count_at out.prof hot 4)" 1000000 10000
		near "$(count_at out.prof never 2)" 1000000 10000
		[ "$(count_at out.prof hot 2) $(count_at out.prof never 4)" = "0 0" ]
		carom pgo --check out.prof --binary program
	done
}

@test "a tail call's target is not taken for one of the call before it" {
	cat >tail.c <<-'END'
		volatile unsigned sink;
		void visit(void) { for (int i = 0; i < 10; i++) sink = i; }
		void (*volatile visitor)(void) = visit;
		void accept(void) { for (int i = 0; i < 10; i++) sink = -i; visitor(); }
		void (*volatile node)(void) = accept;
		int main(void) {
			for (int i = 0; i < 10000000; i++)
				node();
		}
	END
	clang-19 "${CLANG_FLAGS[@]}" tail.c -o program
	record store 0.4 ./program
	carom pgo store --binary program -o out.prof
	cat out.prof
	holds "$(target_count out.prof main 2 accept) > 0 && $(target_count out.prof main 2 visit) == 0"
}

@test "a program and its library share a profile, and the stubs between them draw no advice" {
	echo 'volatile int n; void in_library(void) { for (int i = 0; i < 9; i++) n++; }' >lib.c
	echo 'void in_library(void); int main(void) { for (volatile int i = 0; i < 9000000; i++) in_library(); }' >app.c
	gcc -O2 -g -fPIC -shared lib.c -o libl.so
	gcc -O2 -g -no-pie app.c -L. -ll "-Wl,-rpath,$PWD" -o app
	record both 0.5 ./app
	carom pgo both --binary libl.so --binary app --format llvm -o out.prof
	holds "$(count_at out.prof in_library 0) > 0 && $(count_at out.prof main 0) > 0"
	run -1 carom pgo both --binary app --binary ./app -o out.prof
	contains "$output" "are the same build"

	objdump -d app | awk '/<(main|in_library@plt)>:/ { print $1, 5000 }' | "$TOOLS/counts_to_store" app cycles stubs
	run -0 carom pgo stubs --binary app -o out.afdo
	contains "$output" "used 5000 of the 10000"
	lacks "$output" "no line tables"
}

@test "an order has each name of a constructor, so that the linker finds its section" {
	cat >made.cpp <<-'END'
		volatile unsigned sink;
		struct Made { Made(); ~Made(); };
		__attribute__((noipa)) Made::Made() { sink = 1; }
		__attribute__((noipa)) Made::~Made() { sink = 2; }
		int main() { for (int i = 0; i < 1000; i++) Made made; }
	END
	g++-12 -O2 -g -no-pie -ffunction-sections made.cpp -o program
	record_exactly store ./program
	carom pgo store --binary program --order order --linker bfd
	g++-12 -O2 -ffunction-sections made.cpp -Wl,-T,order -o ordered
	[ "$(objdump -t ordered | grep -c '\.text\.ordered.*_ZN4Made[CD]1Ev')" -eq 2 ]
}

@test "--check passes a profile after edits between functions, and names those edited within" {
	cp "$BRANCH" .
	export CPATH=$PGO_PROGRAMS
	for case in "clang-19 llvm" "gcc-12 gcc --gcc-version 11" "gcc-12 gcc" "gcc-12 gcc --gcc-version 16"; do
		read -r compiler format options <<<"$case"
		read -ra flags < <(carom pgo --format "$format" --print-flags record)
		"$compiler" -O2 "${flags[@]}" -no-pie sides.c -o program
		record_exactly store ./program 0.01
		# shellcheck disable=SC2086 # words
		carom pgo store --binary program $options -o profile
		sed 's/^NOINLINE/\n\n&/' sides.c >between.c
		"$compiler" -O2 "${flags[@]}" between.c -o between
		run -0 carom pgo --check profile --binary between
		contains "$output" "profile fits: 100%"
		sed 's|^{|{\n\t/* A comment. */|' sides.c >within.c
		"$compiler" -O2 "${flags[@]}" within.c -o within
		run -1 --separate-stderr carom pgo --check profile --binary within
		contains "$stderr" "profile is stale"
		contains "$output" choose common
	done
	head -c 600 profile >damaged
	run -1 carom pgo --check damaged --binary program
	contains "$output" "or it is damaged"
	strip program
	run -1 carom pgo --check profile --binary program
	contains "$output" "no line tables"
}

#!/usr/bin/env bats
# Counters of a program and its library that have code in common, and of a program that is busy.
# shellcheck disable=SC2154 # the helpers set $pid
# bats file_tags=full

load ../helpers

setup_file() { need_packages clang-19 libclang-rt-19-dev; }

@test "an object file in a program and its plug-in gets the sum, as from GCC's runtime" {
	echo 'int shared(int x) { return x * 3 + 1; }' >util.c
	echo 'int shared(int); void plug(int n) { while (n--) shared(n); }' >plug.c
	cat >app.c <<-'END'
		#include <dlfcn.h>
		#include <unistd.h>
		int shared(int);
		int main(void) {
			for (int i = 0; i < 300; i++)
				shared(i);
			((void (*)(int))dlsym(dlopen("./plug.so", RTLD_NOW), "plug"))(700);
			creat("ready", 0600);
			pause();
		}
	END
	gcc -include fcntl.h --coverage -fPIC -c util.c plug.c app.c
	gcc --coverage -shared plug.o util.o -o plug.so
	gcc --coverage app.o util.o -o app
	background ./app
	eventually test -e ready
	carom counters --pid "$pid" -o .
	[ "$(gcov --json-format --stdout util.gcda | jq '.files[0].functions[0].execution_count')" -eq 1000 ]
}

@test "a static function in a program and in its library has the calls of each" {
	echo 'static __attribute__((noinline)) void helper(int n) { for (volatile int i = 0; i < n; i++); }' >helper.h
	echo 'void work() { helper(50000); }' >lib.cpp
	echo 'void work(); int main() { for (int i = 0; i < 1000; i++) { work(); helper(20000); helper(20000); } }' >app.cpp
	clang++-19 -O2 -fprofile-instr-generate -include helper.h -fPIC -shared lib.cpp -o libl.so
	clang++-19 -O2 -fprofile-instr-generate -include helper.h app.cpp -L. -ll "-Wl,-rpath,$PWD" -o app
	LLVM_PROFILE_FILE=run.profraw carom record -o samples -F 4000 --stack-size 512 -- ./app
	[ "$(field '[.rows[] | select(.name == "helper(int)") | "\(.object) \(.calls)"] | sort | join(", ")' \
		samples --counters run.profraw)" = "app 2000, libl.so 1000" ]
}

@test "each harvest of a busy program compiles with the flags that it names" {
	cat >busy.c <<-'END'
		#include <string.h>
		char from[64], to[64];
		__attribute__((noipa)) void copy(unsigned n) {
			if (n > 1000)
				return;
			memcpy(to, from, n);
			while (n--)
				if (to[n] == 1)
					from[n] = 2;
		}
		int main(void) { for (;;) copy(20); }
	END
	gcc -O2 -fprofile-generate -c busy.c
	gcc -fprofile-generate busy.o -o busy
	background ./busy
	eventually carom counters --pid "$pid" -o .
	for _ in $(seq 12); do
		run -0 carom counters --pid "$pid" -o .
		read -ra flags < <(grep -oE -- '-fprofile-[a-z]+' <<<"$output" | xargs)
		[ "${flags[*]}" = "-fprofile-use -fprofile-correction" ]
		gcc -O2 -Werror "${flags[@]}" -c busy.c
	done
}

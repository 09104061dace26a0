#!/usr/bin/env bats
# Names and roots in other languages than C, and debug data in its rarer forms.
# bats file_tags=full

load ../helpers
load ../answers

view() { carom report "$@"; }

LANGUAGES=$WORKLOADS/languages

record_app() { carom record -o store -- "${@:-./app}" && stacks store; }

build_go() {
	need_packages golang-go
	GOCACHE=$CACHE/go-build GOPROXY=off go build -o app "$@" "$LANGUAGES/app.go"
}

has_go_stacks() {
	is_most '^app;runtime.goexit[^;]*;runtime.main;main.main;main.cold;main.hot' main.cold 90
	is_most '^app;runtime.goexit[^;]*;(main.main.[a-z0-9]*;)?main.worker;main.hot' main.worker 90
	holds "$(share '\[(cut|gap)]' stacks) < 2"
}

# A program whose loop is inlined.
write_loop() {
	printf '%s\n' 'volatile unsigned sink;' \
		'static inline __attribute__((always_inline)) void step(unsigned n) {' \
		'	for (unsigned i = 0; i < n; i++) sink = sink * 31 + i; }' \
		'__attribute__((noinline)) void hot(unsigned n) { step(n); }' \
		'int main(void) { hot(200000000); return 0; }' >loop.c
}

@test "go: a goroutine's start is a root, with or without symbols, under either linker" {
	for flags in '-ldflags=' '-ldflags=-s -w' '-buildmode=pie|-ldflags=-s -w' \
		'-buildmode=pie|-ldflags=-s -w -linkmode=external'; do
		IFS='|' read -ra words <<<"$flags"
		build_go "${words[@]}"
		record_app
		has_go_stacks
	done
}

@test "go: a program is known by its build ID, and keeps its names when it is deleted" {
	build_go -ldflags='-s -w'
	id=$(go tool buildid app)
	record_app sh -c './app && rm app'
	has_go_stacks
	[ "$(field '.rows[0].build_id' store)" = "${id##*/}" ]
}

@test "rust: both manglings are read" {
	need_packages rustc
	for flag in -Copt-level=2 -Csymbol-mangling-version=v0; do
		rustc -Copt-level=2 "$flag" "$LANGUAGES/app.rs" -o app
		record_app
		[[ $(field '.rows[0].name' store) =~ ^'<app::part::Mixer<'(T|u8)'> as app::Work>::run'$ ]]
	done
}

@test "c++: a name of 20,000 characters is demangled" {
	types=$(seq -f 'T%g' -s, 4000)
	{
		seq -f 'struct T%g;' 4000
		echo 'volatile unsigned sink;'
		echo 'template <class...> __attribute__((noinline)) void hot() { for (unsigned i = 0; i < 200000000; i++) sink = sink + i; }'
		echo "template <class...> struct L; int main() { hot<$(sed -E 's/([^,]*(,[^,]*){99}),?/L<\1>,/g; s/,$//' <<<"$types")>(); return 0; }"
	} >app.cpp
	g++ -O1 app.cpp -o app
	record_app
	[[ $(field '.rows[0].name' store) == 'void hot<L<T1, T2, '*' T4000> >()' ]]
}

@test "lines: those of a function that the linker dropped go to no sample" {
	need_packages clang-19
	write_loop
	{
		echo 'extern volatile unsigned sink; void dropped(void) {'
		seq -f 'sink = sink * 7 + %g;' 2500
		echo '}'
		echo '#include "loop.c"'
	} >app.c
	for cc in gcc clang-19; do
		for version in 4 5; do
			$cc -O2 -gdwarf-$version -fPIE -pie -ffunction-sections -Wl,--gc-sections app.c -o app
			record_app
			stacks store --by line
			is_most 'loop.c:4;loop.c:3' . 95
			is_absent 'app.c:'
		done
	done
}

@test "lines: DWARF that is compressed with zstd gives them, and rules for a table" {
	need_packages gcc-arm-linux-gnueabihf libc6-dev-armhf-cross
	write_loop
	gcc -O2 -g loop.c -o app && objcopy --compress-debug-sections=zstd app
	record_app
	is_most ';main;hot;step' . 95
	carom pgo store --binary app -o profile
	cp "$(lua zstd "$ARM_CC" -O0 -g -Wl,--build-id)" plain
	arm-linux-gnueabihf-objcopy --compress-debug-sections=zstd plain packed
	readelf -SW packed | grep 'debug_frame.* C '
	carom unwind-table plain -o from-plain && carom unwind-table packed -o from-packed
	diff -r from-plain from-packed
}

@test "lines: split DWARF gives inlined calls and a profile, and a missing part is named" {
	need_packages clang-19
	write_loop
	for cc in gcc clang-19; do
		$cc -O2 -g -gsplit-dwarf -c loop.c && $cc -Wl,--build-id loop.o -o app
		record_app
		is_most ';main;hot;step' . 95
		carom pgo store --binary app -o profile
		rm loop.dwo
		run -1 carom pgo store --binary app -o profile
		contains "$output" 'split DWARF' loop.dwo
		lacks "$output" 'with -g'
	done
}

@test "names: a library with no section headers has its exported ones, under either hash" {
	need_packages llvm-19
	for style in gnu sysv; do
		gcc -O2 -shared -fPIC -Wl,--hash-style=$style "$WORKLOADS/plain_library.c" -o libplain.so
		gcc -O2 -D_GNU_SOURCE "$WORKLOADS/library_user.c" "$PWD/libplain.so" -o app
		llvm-objcopy-19 --strip-sections libplain.so
		record_app ./app 0.3
		is_most "$FROM_START;through_library;callback" callback 99
	done
}

# shellcheck shell=bash
# seed_TARGET puts sound inputs in the current folder, for formats that chance would not find.

seed_symbols() {
	local machine
	for machine in x86_64-linux-gnu aarch64-linux-gnu arm-linux-gnueabihf; do
		printf '%s\n' 'int g(void); int f(void) { return g() + 1; }
			__asm__(".section .gnu_debuglink\n.asciz \"abc\"\n.long 0\n.text");' |
			clang-14 --target=$machine -x c - -shared -fPIC -nostdlib -fuse-ld=lld -Wl,-N,--build-id \
				-o $machine
	done
}

seed_perf_data() {
	local record=(env HOME=/nonexistent perf record -q -N --no-bpf-event -F 2000)
	need_packages linux-perf
	"${record[@]}" -o file -e cpu-clock -g true
	"${record[@]}" -o packed -e cpu-clock -z --call-graph dwarf,256 true
	"${record[@]}" -o - -e '{cpu-clock,page-faults}:S' --call-graph dwarf,256 true >pipe
	rm -f ./*.old
}

# counted_program NAME CC FLAGS...
counted_program() {
	echo 'int main(int n, char **v) { return n > 1 ? ((int (*)(void))v)() : 7 / n; }' |
		"${@:2}" -O1 -fprofile-generate -fno-pic -c -x c - -o "$1.o"
	ld.lld -N --build-id -e main --unresolved-symbols=ignore-all "$1.o" -o "$1"
	rm "$1.o"
}

seed_instrumented() {
	counted_program gcc gcc
	counted_program clang clang-14
	counted_program clang-arm clang-14 --target=arm-linux-gnueabihf
}

seed_profdata() {
	need_packages llvm-14
	printf '%s\n' :ir 'a.c:f' 12 2 10 3 '' main 7 1 1 | llvm-profdata-14 merge - -o merged
}

seed_notes() {
	local size
	g++ -O2 -g -fprofile-generate -ftest-coverage -fdump-ipa-profile-lineno-blocks-details-asmname \
		-c "$TOP/tests/cli/pgo/traps.cpp"
	size=$(stat -c %s traps.gcno)
	printf '%b' "$(printf '\\x%02x' $((size % 256)) $((size / 256)) 0 0)" | cat - traps.gcno traps.*.profile >traps
	rm traps.*
}

seed_written_lines() {
	printf '%s\n' main:30:1 ' 1: 10 f:10' ' 2.1: g:20' '  0: 20' >text
	printf 'adcg\2\0\0\0' >autofdo
}

seed_store() {
	local build=$TOP/build work
	"$TOP/dev" build
	cp "$TOP"/tests/stores/*/*.seg .
	work=$(mktemp -d)
	gcc -O2 -fprofile-generate -fprofile-dir="$work" "$TOP/tests/workloads/spin.c" -o "$work/spin"
	"$work/spin" 60 >/dev/null &
	"$build/carom" record -o "$work/sampled" -F 200 --interval 100ms --duration 150ms -p $!
	"$build/carom" counters --pid $! --format store -o "$work/counted"
	kill $!
	cp "$work"/sampled/*.seg sampled
	cp "$work"/counted/*.seg counted
	rm -r "$work"
}

seed_control() {
	printf 'mark update\n' >mark
	printf 'status\nrate 100\n' >status
	tail -c +25 "$TOP"/tests/stores/format-1/*.seg >watch
}

seed_times() {
	local text
	for text in 1h30m '2 hours ago' '3:10 pm' 'last Tuesday at 03:10:05.5' yesterday @1772334600 \
		2026-10-25T02:30+01:00 '2262-04-11 23:47Z' '1.5 GiB' '1 kHz' 0.5%; do
		printf %s "$text" >"$(cksum <<<"$text" | tr ' ' -)"
	done
}

seed_text_files() {
	sed -n 's/^#\([a-z]\)/\1/; /^[a-z[]/p' "$TOP/daemon/caromd.conf" >configuration
	printf '%s\n' '1000 20 first' '1010 40 second' >map
}

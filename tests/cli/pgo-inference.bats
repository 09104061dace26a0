#!/usr/bin/env bats
# Control-flow graphs and inferred counts, against known answers.
# shellcheck disable=SC2154 # bats sets $stderr
# bats file_tags=full

load ../helpers
load pgo

setup_file() {
	need_compilers
	need_packages qemu-user gcc-arm-linux-gnueabihf libc6-dev-armhf-cross gcc-aarch64-linux-gnu \
		libc6-dev-arm64-cross
	need_test_tools
}

# check_graphs SOURCE TARGET: each function has the edges that its comment lists.
check_graphs() {
	local name edges address checked=0
	clang-19 --target="$2" -nostdlib -static -fuse-ld=lld -Wl,--build-id,-e0 "$PGO_PROGRAMS/$1" -o program
	while read -r _ name edges; do
		address=$(llvm-nm-19 program | awk -v name="${name%:}" '$3 == name { print $1 }')
		diff --label "expected of $name" <(tr ' ' '\n' <<<"$edges" | sort) \
			--label found <("$TOOLS/print_graph" program "$address" | sort) -u
		checked=$((checked + 1))
	done < <(grep ': out>' "$PGO_PROGRAMS/$1")
	[ $checked -gt 1 ]
}

@test "graphs of Thumb-2 and ARM: IT blocks, literal pools, tables, tail calls, calls that never return" {
	check_graphs arm.s armv7a-linux-gnueabihf
}

@test "graphs of AArch64: branches and tables" { check_graphs aarch64.s aarch64-linux-gnu; }

@test "graphs of x86-64: tables, computed gotos, cold parts, unknown instructions" {
	check_graphs x86_64.s x86_64-linux-gnu
}

# build_and_count ARCHITECTURE CC FLAGS...: shapes.c, and how often each instruction of it runs.
build_and_count() {
	"${@:2}" -O2 -g -static -Wl,--build-id "$SOURCES/cli/pgo/shapes.c" -o program
	gcc -O2 -shared -fPIC "$TOP/tests/bench/pgo/count_plugin.c" -o count.so
	"qemu-$1" -plugin ./count.so ./program 2>counts
}

# shapes ARCHITECTURE CC FLAGS...: sets SHAPES to the folder of that build.
shapes() {
	SHAPES=$(built pgo-shapes "$PGO_PROGRAMS/shapes.c $WORKLOADS/workload.h $TOP/tests/bench/pgo/count_plugin.c" \
		build_and_count "$@")
}

# store_of STORE EVENT AWK_PROGRAM: from the exact counts, as that program changes them.
store_of() { awk "$3" "$SHAPES/counts" | "$TOOLS/counts_to_store" "$SHAPES/program" "$2" "$1"; }

# convert PROFILE ARGUMENT...
convert() { carom pgo --binary "$SHAPES/program" --format llvm -o "$@" 2>summary; }

# Every seventh instruction takes 30 times as long as the others.
# shellcheck disable=SC2016
STALLS='{ print $1, $2 * (NR % 7 ? 1 : 30) }'

# check_inference ARCHITECTURE CC FLAGS...
check_inference() {
	shapes "$@"
	rm -rf exact stalled
	store_of exact cycles 1
	store_of stalled cycles "$STALLS"
	convert truth.prof exact --counts raw
	# A missing edge would force the counts away from the exact ones.
	convert out.prof exact
	holds "$(similarity truth.prof out.prof) >= 99.5"
	convert out.prof stalled --counts raw
	holds "$(similarity truth.prof out.prof) < 80"
	convert out.prof stalled
	holds "$(similarity truth.prof out.prof) >= 90"
}

@test "exact counts are found again in spite of stalls: Thumb-2" {
	check_inference arm clang-19 --target=armv7a-linux-gnueabihf -mthumb
	check_inference arm "$ARM_CC" -mthumb -fPIC
}

@test "exact counts are found again in spite of stalls: ARM" {
	check_inference arm clang-19 --target=armv7a-linux-gnueabihf -marm -fPIC
	check_inference arm "$ARM_CC" -marm -fPIC
}

@test "exact counts are found again in spite of stalls: AArch64" {
	check_inference aarch64 clang-19 --target=aarch64-linux-gnu
	check_inference aarch64 aarch64-linux-gnu-gcc
}

@test "exact counts are found again in spite of stalls: x86-64" {
	check_inference x86_64 clang-19 -fno-pie
	check_inference x86_64 gcc-12 -fPIC
}

@test "where instructions retire in bursts, a long wait for memory is not taken for work" {
	shapes arm clang-19 --target=armv7a-linux-gnueabihf -mthumb
	store_of exact cycles 1
	convert truth.prof exact --counts raw
	# Much depends on which instructions the waits hit, so they are moved along the program.
	for shift in $(seq 0 5 95); do
		store_of "waiting$shift" cycles "{ at = NR + $shift; print \$1, \$2 * (at % 4 ? 1 : at % 100 ? 15 : 5000) }"
		convert out.prof "waiting$shift"
		similarity truth.prof out.prof
	done >similarities
	# With no bound on the part of a stall that counts as work, the mean is 66.
	holds "$(awk '{ sum += $1 } END { print sum / 20 }' similarities) >= 72"
}

@test "clang is given no count for a path that never ran" {
	local source=$PGO_PROGRAMS/shapes.c
	shapes arm clang-19 --target=armv7a-linux-gnueabihf -mthumb
	store_of exact cycles 1
	convert out.prof exact
	holds "$(count_at out.prof cases "$(offset_of 'x % 100003' 'unsigned cases' "$source")") > 0"
	holds "$(count_at out.prof cases "$(offset_of 'give_up();' 'unsigned cases' "$source")") == 0"
}

@test "samples count by their weights, and instructions are preferred to cycles" {
	shapes arm clang-19 --target=armv7a-linux-gnueabihf -mthumb
	store_of exact cycles 1
	convert truth.prof exact --counts raw
	store_of stalled cycles "$STALLS"
	# As when a timer takes the samples and reads the counter.
	# shellcheck disable=SC2016
	store_of weighted instructions '{ print $1, $2 * (NR % 7 ? 1 : 30), $2 }'
	convert out.prof stalled weighted --counts raw
	contains "$(cat summary)" "instructions samples"
	holds "$(similarity truth.prof out.prof) >= 99.9"
	convert out.prof stalled weighted --counts raw --event cycles
	holds "$(similarity truth.prof out.prof) < 80"
}

@test "samples of another clock are mentioned, and those of cache misses are refused" {
	shapes arm clang-19 --target=armv7a-linux-gnueabihf -mthumb
	store_of first cycles "$STALLS"
	store_of second cpu-clock 1
	convert out.prof first second
	contains "$(cat summary)" "cycles samples" "samples of another clock were left out"
	store_of misses cache-misses 1
	run -1 convert refused.prof misses
	contains "$(cat summary)" "are of cache-misses" "--event"
	[ ! -e refused.prof ]
}

@test "months of samples from a fleet stay within clang's 32-bit branch weights" {
	shapes arm clang-19 --target=armv7a-linux-gnueabihf -mthumb
	store_of exact cycles 1
	convert truth.prof exact --counts raw
	# shellcheck disable=SC2016
	store_of fleet cycles '{ print $1, $2 "0000000" }'
	convert out.prof fleet
	holds "$(flatten out.prof | sort -k3,3nr | awk 'NR == 1 { print $3 }') < 2 ^ 32"
	holds "$(similarity truth.prof out.prof) >= 99.5"
}

@test "entries and call targets are numbers of calls, not shares of time" {
	local source=$PGO_PROGRAMS/calls.c
	clang-19 "${CLANG_FLAGS[@]}" "$source" -o program
	record store 1.5 ./program 0.1
	carom pgo store --binary program -o out.prof
	holds "$(self brief store) < 2 * $(self lengthy store)"
	brief=$(target_count out.prof main "$(offset_of 'the indirect call' 'int main' "$source")" brief)
	lengthy=$(target_count out.prof main "$(offset_of 'the indirect call' 'int main' "$source")" lengthy)
	holds "$brief > 4.5 * $lengthy && $brief < 18 * $lengthy"
	near "$(head_count out.prof brief) / $brief" 1 0.1
	near "$(head_count out.prof helper) / $lengthy" 1 0.1
	near "$(target_count out.prof lengthy "$(offset_of 'the direct call' 'unsigned lengthy' "$source")" helper) / $lengthy" 1 0.1
	holds "$(head_count out.prof main) < $brief / 20"

	clang-19 "${CLANG_FLAGS[@]}" -fprofile-sample-use=out.prof -Rpass=pgo-icall-prom "$source" -o rebuilt 2>remarks
	contains "$(cat remarks)" "Promote indirect call to brief"
}

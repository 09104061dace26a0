# shellcheck shell=bash
# What the tests of 'carom pgo' share.
# shellcheck disable=SC2034 # the tests use these variables

CLANG_FLAGS=(-O2 -g -fdebug-info-for-profiling '-Wl,--build-id')
PGO_PROGRAMS=$TOP/tests/cli/pgo
BRANCH=$PGO_PROGRAMS/sides.c

need_compilers() { need_packages clang-14 clang-19 llvm-14 llvm-19 lld-14 lld-19; }

# record STORE SECONDS COMMAND...: repeats it for that much CPU time, however loaded the machine is.
# $RECORD_OPTIONS replace the usual ones. Small stacks let the rings outlast a starved recorder.
record() {
	# shellcheck disable=SC2016,SC2086 # for the inner shell; several words
	carom record -o "$1" ${RECORD_OPTIONS:--F 4000 --stack-size 512} -- bash -ec '
		until read -ra stat </proc/$$/stat && [ "${stat[15]}" -ge "$0" ]; do "$@"; done' \
		"$(awk "BEGIN { print int(100 * $2) }")" "${@:3}" >/dev/null
}

# line_of TEXT FILE: the number of the first line that holds it.
line_of() { grep -n -m1 -F -- "$1" "$2" | cut -d: -f1; }

# offset_of TEXT FUNCTION_TEXT FILE: that line, counted from the function's first.
offset_of() { echo $(($(line_of "$1" "$3") - $(line_of "$2" "$3"))); }

# flatten PROFILE: a line "FUNCTION/CALL_POSITION/INLINED... POSITION COUNT TARGET..." for each count.
flatten() {
	awk '{ match($0, /^ */); depth = RLENGTH; sub(/:$/, "", $1) }
		!depth { split($1, field, ":"); path[0] = field[1]; next }
		$2 ~ /:/ { split($2, field, ":"); path[depth] = path[depth - 1] "/" $1 "/" field[1]; next }
		{ print path[depth - 1], $0 }' "$1"
}

# count_at PROFILE PATH LINE_OFFSET: the highest count of any part of that line.
count_at() {
	flatten "$1" | awk -v path="$2" -v line="$3" \
		'$1 == path && int($2) == line && $3 > most { most = $3 } END { print most + 0 }'
}

# head_count PROFILE FUNCTION
head_count() { awk -F: -v name="$2" '$1 == name { count = $3 } END { print count + 0 }' "$1"; }

# hottest PROFILE: the function and line offset with the highest count.
hottest() { flatten "$1" | sort -k3,3nr | awk 'NR == 1 { print $1, int($2) }'; }

# applied REMARKS_FILE SOURCE_NAME: at how many lines of that file clang applied a count above 0.
applied() { grep -o "$2:[0-9]*:[0-9]*: remark: Applied [1-9]" "$1" | cut -d: -f2 | sort -u | wc -l; }

# target_count PROFILE PATH LINE_OFFSET CALLEE: the calls from that line.
target_count() {
	flatten "$1" | awk -v path="$2" -v line="$3" -v callee="$4" '$1 == path && int($2) == line {
			for (i = 4; i <= NF; i++) if (split($i, field, ":") && field[1] == callee) sum += field[2]
		} END { print sum + 0 }'
}

# similarity PROFILE PROFILE: in percent.
similarity() {
	llvm-profdata-19 overlap --sample "$1" "$2" | sed -n 's/.*Whole program profile similarity: \(.*\)%/\1/p'
}

# Builds the programs that reach into Carom's libraries, in $TOOLS.
need_test_tools() {
	local name libraries
	export TOOLS=$BATS_FILE_TMPDIR
	read -ra libraries < <(pkg-config --libs libdw libdebuginfod libzstd liblzma zlib capstone)
	for name in counts_to_store print_graph; do
		gcc -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I"$TOP/lib" -I"$TOP/analysis" "$PGO_PROGRAMS/$name.c" \
			"$TOP"/build/lib{analysis,carom}.a -Wl,--gc-sections "${libraries[@]}" -o "$TOOLS/$name"
	done
}

# record_exactly STORE PROGRAM ARGUMENT...: a sample for each instruction that a non-PIE program runs.
record_exactly() {
	need_packages qemu-user
	gcc -O2 -shared -fPIC "$TOP/tests/bench/pgo/count_plugin.c" -o count.so
	rm -rf "$1"
	qemu-x86_64 -plugin ./count.so "${@:2}" 2>&1 | awk 'length($1) <= 8' |
		"$TOOLS/counts_to_store" "$2" instructions "$1"
}

# clang_common_share CLANG PROFILE: the percentage that it gives to the common side in $BRANCH.
clang_common_share() {
	local weights
	"$1" -O2 -g -fdebug-info-for-profiling -Werror -fprofile-sample-use="$2" -S -emit-llvm \
		"$BRANCH" -o branch.ll
	# The first branch of choose() is taken to the rare side.
	weights=$(sed -n '/^define.*@choose/,/^}/p' branch.ll | grep -m1 'br i1' | grep -oP '!prof \K![0-9]+')
	sed -n "s/^$weights = .*i32 \([0-9]*\), i32 \([0-9]*\).*/\1 \2/p" branch.ll |
		awk '{ print 100 * $2 / ($1 + $2) }'
}

# gcc_common_share GCC PROFILE: the same, from the counts of the blocks that end each side.
# GCC 7 prints percentages in their place.
gcc_common_share() {
	"$1" -O2 -g -Werror -fauto-profile="$2" -fdump-ipa-afdo=branch.dump -c "$BRANCH"
	awk '/<bb [0-9]+> / { count = sub(/.*\[(count: )?/, "") ? $0 + 0 : 0 }
		/sink =\{v\} 1;/ { rare = count }
		/sink =\{v\} 2;/ { common = count }
		END { print common ? 100 * common / (rare + common) : 0 }' branch.dump
}

# gcda_build STEP COMPILER ARGUMENT...: STEP/program, with the flags that carom prints for that step.
gcda_build() {
	local flags
	read -ra flags < <(carom pgo --format gcda --print-flags "$1")
	mkdir -p "$1"
	(cd "$1" && "$2" -O2 -Werror -Wl,--build-id "${flags[@]}" "${@:3}" -o program)
}

# gcda_errors GCOV: for each line "// runs N" of traps.cpp, by how many percent ./use's count misses
# N, if the line that says "inlines_twice(turn)" is right.
gcda_errors() {
	cp notes/*.gcno use
	"$1" --stdout use/*.gcda | awk -F: '/\/\/ runs [0-9]+$/ && !($2 in count) {
			count[$2] = $1 + 0; due[$2] = $0; sub(/.* /, "", due[$2])
			if (/inlines_twice/) unit = $1 / 100
		}
		END { for (line in count) printf "%d %.0f\n", line, 100 * count[line] / unit / due[line] - 100 }' | sort -n
}

# shellcheck shell=bash
# What the tests of 'carom pgo' share.
# shellcheck disable=SC2034 # the tests use these variables

CLANG_FLAGS=(-O2 -g -fdebug-info-for-profiling '-Wl,--build-id')
PGO_PROGRAMS=$TOP/tests/cli/pgo

need_compilers() { need_packages clang-14 clang-19 llvm-14 llvm-19 lld-14 lld-19; }

# record STORE COMMAND...
record() { carom record -o "$1" -F 5000 -- "${@:2}" >/dev/null 2>&1; }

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

# shellcheck shell=bash
# Programs that wait, and the check of a recording against what they measured themselves.

build_waiters() {
	local source name
	for source in "$SOURCES"/workloads/waits/*.c; do
		name=$(basename "$source" .c)
		"${1}gcc" -O2 -g -pthread "$source" -o "$name"
		"${1}strip" "$name" -o "$name-stripped"
	done
	"${1}gcc" -O0 -g -pthread "$SOURCES/workloads/waits/waiters.c" -o waiters-O0
	"${1}gcc" -O2 -g -static -pthread "$SOURCES/workloads/waits/waiters.c" -o waiters-static
}

# waiters [CROSS_PREFIX]: their folder.
waiters() { built "waiters${1:+-arm}" "$(echo "$WORKLOADS"/waits/*.c)" build_waiters "${1:-}"; }

# seconds_in FUNCTION EVENT REPORT_ARGUMENT...: with its callees.
seconds_in() {
	field "[.rows[] | select(.name == \"$1\").total_seconds] | add // 0" --event "$2" "${@:3}"
}

# check_answers ANSWERS 'FUNCTION...' REPORT_ARGUMENT...: each function's time off the CPU is within
# 5% of what the program measured, and its share of them all within 3 points.
check_answers() {
	local name expected found
	for name in $2; do
		expected=$(awk -v name="$name" '$1 == name { sum += $2 } END { print sum }' "$1")
		found=$(awk "BEGIN { print $(seconds_in "$name" wait "${@:3}") + $(seconds_in "$name" preempted "${@:3}") }")
		echo "$name $expected $found"
	done >compared
	cat compared
	awk 'NR == FNR { expected += $2; found += $3; next }
		{ points = 100 * ($3 / found - $2 / expected) }
		$3 < 0.95 * $2 || $3 > 1.05 * $2 || points > 3 || points < -3 { exit 1 }' compared compared
}

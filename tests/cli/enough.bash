# shellcheck shell=bash
# The programs in tests/workloads run by the wall clock, and so give few samples on a busy machine.

# record_enough STORE SAMPLES RATE PROGRAM [RECORD_OPTION...]: run it for longer and longer, until
# one run gives that many.
record_enough() {
	local milliseconds=$((1200 * $2 / $3)) count
	while true; do
		carom record -o "$1" -F "$3" "${@:5}" -- "$4" "${milliseconds}e-3"
		count=$(field .samples "$1" --by process)
		[ "$count" -lt "$2" ] || return 0
		[ "$milliseconds" -lt 60000 ] || { echo "a minute gave only $count samples" >&2 && return 1; }
		milliseconds=$((milliseconds * 3 * $2 / (2 * count + $2 / 5)))
		[ "$milliseconds" -lt 60000 ] || milliseconds=60000
	done
}

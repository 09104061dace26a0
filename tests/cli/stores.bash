# shellcheck shell=bash
# Stores with exactly known contents; programs/make_store.c gives the input. Needs helpers.bash.

export TZ=UTC

# record_some STORE PROGRAM [RECORD_OPTION...]: add short runs, until the store has $SAMPLES or 150.
# The programs run by the wall clock, and so give few samples on a busy machine.
record_some() {
	local deadline=$((SECONDS + 300))
	while [ $SECONDS -lt $deadline ]; do
		carom record -o "$1" --append --stack-size 2KiB "${@:3}" -- "$2" 0.3
		[ "$(carom report "$1" --by process 2>/dev/null | awk '{ print $1 + 0; exit }')" -lt "${SAMPLES:-150}" ] || return 0
	done
	return 1
}

make_stores() { "$TOP/build/tests/cli/programs/make_store"; }

# make_store NAME LINE...
make_store() { printf '%s\n' "> $1" "${@:2}" | make_stores; }

# many_stacks COUNT [INTERVALS]: lines for that many distinct stacks, 5 to 25 deep, of 5,000 functions.
many_stacks() {
	awk -v count="$1" -v intervals="${2:-1}" 'BEGIN {
		srand(1)
		for (i = 0; i < count; i++) {
			if (i % (count / intervals) == 0) print "@"
			line = "app" i % 4 ";main"
			depth = 3 + int(rand() * 21)
			for (id = i % 4; depth--; line = line ";function_" id)
				id = (id * 7 + int(rand() ^ 9 * 6) + 1) % 4000
			print line ";leaf_" i % 1000 ";part_" int(i / 1000), 1 + int(rand() ^ 8 * 50)
		}
	}'
}

# on_terminal COMMAND: run that shell command with a terminal as its output, and print what it shows.
on_terminal() { TERM=xterm script -qec "$1" /dev/null </dev/null; }

# make_trace NAME: a second in which ui waits from 200 to 600 ms, and db works meanwhile.
make_trace() {
	make_store "$1" '@ seconds=1' '+100 7 wait 90 ui;main;sleep' '+150 7 cpu-clock 10 ui;main;draw' \
		'+300 8 cpu-clock 10 db;main;scan' '+400 8 cpu-clock 10 db;main;scan' '+400 7 wait 200+ ui;main;lock' \
		'+600 7 wait 200 ui;main;lock' '+700 7 preempted 50 ui;main;draw' '+800 8 cpu-clock 10 db;main;sort' \
		'+900 7 cpu-clock 10 ui;main;draw' '+1000 7 wait 50 ui;main;sleep'
}

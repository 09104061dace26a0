#!/bin/bash
# The service's cost on the board for a stripped program, and for one with five times the code.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/board/board.bash
. "$(dirname "$0")/../board/board.bash"
# shellcheck source=tools/build.sh
. "$TOP/tools/build.sh"

SIZES='1000 5000'

# program FUNCTIONS: it calls each in turn for 4 s, so that most samples are at new addresses.
program() {
	local n
	echo '#include <unistd.h>'
	echo 'volatile unsigned sink;'
	echo '__attribute__((noinline)) void leaf(void) { sink++; }'
	for n in $(seq "$1"); do
		echo "__attribute__((noinline)) void f$n(void) {
			volatile unsigned frame[$((1 + n % 30))];
			frame[0] = sink;
			for (int i = 0; i < 200; i++) {
				frame[0] = frame[0] * $((2 * n + 1)) + i;
				if (i % 50 == 0) leaf();
			}
			sink = frame[0];
		}"
	done
	echo 'int main(void) { alarm(4); for (;;) {'
	seq -f 'f%g();' "$1"
	echo '} }'
}

build_armhf
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

for size in $SIZES; do
	program "$size" | "$ARM_CC" -O1 -s -x c - -o "calls$size"
	put "calls$size"
done
# A mark brings the service's figures up to date.
on_board >/dev/null <<END
for size in $SIZES; do
	caromd --store /out/store\$size &
	daemon=\$!
	until_ready
	sleep 1
	carom mark start
	carom status --format json >before\$size
	on_cpu 0 calls\$size
	on_cpu 1 calls\$size
	sleep 4
	carom mark end
	usleep 100000
	carom status --format json >after\$size
	kill \$daemon
	wait \$daemon
done
END

printf '%9s %11s %8s %6s %5s\n' functions 'us a sample' 'peak MiB' 'cut %' lost
for size in $SIZES; do
	board_report "out/store$size" --process "calls$size" --format folded >stacks 2>/dev/null
	printf '%9d %11d %8.1f %6.1f %5d\n' "$size" "$(sample_cost "out/before$size" "out/after$size")" \
		"$(jq '.peak_memory_bytes / 1048576' "out/after$size")" "$(share '\[cut]' stacks)" \
		"$(jq .lost "out/after$size")"
done

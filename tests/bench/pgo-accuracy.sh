#!/bin/bash
# How close the profiles of 'carom pgo' are to exact counts, and what converting costs.
# docs/compiler-profiles.md explains the columns. Usage: pgo-accuracy.sh [host|board [PROGRAM...]]
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/bench/pgo/exact.sh
. "$(dirname "$0")/pgo/exact.sh"
# shellcheck source=tools/build.sh
. "$TOP/tools/build.sh"
# shellcheck source=tests/board/board.bash
. "$TOP/tests/board/board.bash"

HOST_PROGRAMS=(lua mawk bzip2 zlib lz4 xz brotli zstd zopfli pcre2 libdeflate lzo)

need_packages clang-19 llvm-19 valgrind jq time
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

heading() { printf '\n%-28s %8s %7s %9s %7s %6s\n' "$1" samples raw inferred seconds MiB; }

# score NAME STORE BINARY EXACT_PROFILE
score() {
	"$CAROM" pgo "$2" --binary "$3" --counts raw -o raw.prof 2>/dev/null
	command time -f '%U %S %M' -o cost "$CAROM" pgo "$2" --binary "$3" -o inferred.prof 2>summary
	printf '%-28s %8d %6.1f%% %8.1f%% %s\n' "$1" "$(sed -n 's/.*used \([0-9]*\) of.*/\1/p' summary)" \
		"$(similarity "$4" raw.prof)" "$(similarity "$4" inferred.prof)" \
		"$(awk '{ printf "%7.1f %6d", $1 + $2, $3 / 1024 }' cost)"
}

on_the_host() {
	local program binary
	heading "$(uname -m), timer"
	for program; do
		binary=$(build "$program" "${CLANG[@]}")
		record_training "$program.store" "$program" "$binary"
		score "$program" "$program.store" "$binary" "$(exact "$program" callgrind_counts "$binary")"
	done
}

on_the_board() {
	local program binary truth runs word arguments
	need_packages qemu-user
	build_armhf
	heading 'Emulated board, Thumb-2'
	for program; do
		binary=$(build "$program" "${CLANG[@]}" --target=arm-linux-gnueabihf -mcpu=cortex-a9 -mthumb -static)
		truth=$(exact "$program" emulator_counts "$binary")
		runs=$(awk '{ sum += $2 } END { print int(2e9 / sum) + 1 }' "${truth%/*}/counts")
		input "$program" training
		put "$binary"
		arguments=()
		for word in "${INPUT[@]}"; do
			[ ! -f "$word" ] || { put "$word" && word=/usr/bin/${word##*/}; }
			arguments+=("$word")
		done
		on_board --timeout 3000 >/dev/null <<-END
			carom record -o store -e cycles -c 50021 --stack-size 4KiB -- \
				sh -c 'for run in \$(seq $runs); do program ${arguments[*]}; done' >/dev/null
		END
		score "$program" out/store "$binary" "$truth"
	done
}

case ${1:-}-$# in
host-1) on_the_host "${HOST_PROGRAMS[@]}" ;;
board-1) on_the_board lua bzip2 sqlite ;;
host-* | board-*) "on_the_$1" "${@:2}" ;;
-0)
	on_the_host "${HOST_PROGRAMS[@]}"
	on_the_board lua bzip2 sqlite
	;;
*) die "usage: pgo-accuracy.sh [host|board [PROGRAM...]]" ;;
esac

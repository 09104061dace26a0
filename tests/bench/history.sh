#!/bin/bash
# history.sh [DAYS]: how much history fits the store, and how long a report on it takes.
# A day takes about half a minute.
# docs/service.md gives the method.
set -euo pipefail
# shellcheck source=tests/board/board.bash
. "$(dirname "$0")/../board/board.bash"

need_packages jq time
"$TOP/dev" build tests/bench/history
"$TOP/dev" cross
work=$(mktemp -d -p /dev/shm)
trap 'rm -r "$work"' EXIT
cd "$work"
unstripped=$(lua thumb "$ARM_CC" -O2 -g)
arm-linux-gnueabihf-strip -o lua "$unstripped"
put lua "$WORKLOADS/mix.lua"

# 4,000 samples an interval, as four busy cores give in ten seconds at the default rate.
on_board <<'END' >/dev/null
for cpu in 0 1 2 3; do on_cpu $cpu lua /usr/bin/mix.lua 1000 $cpu; done
carom record -a -F 4000 --interval 250ms --duration 2s -o recording
END
echo "Recorded: $(board_json '"\(.samples) samples, \(.lost) lost"' recording) in 8 intervals"

"$TOP/build/tests/bench/history" out/recording store "${1:-30}" 64MiB

# report TITLE SELECTOR...: the median of five runs.
report() {
	local options=(store --debug-dir "$unstripped" --sysroot "$(board_libraries)" "${@:2}")
	for _ in 1 2 3 4 5; do
		command time -f '%e %M' -a -o "$1" "$CAROM" report "${options[@]}" >/dev/null 2>&1
	done
	sort -n "$1" | awk -v title="$1" -v samples="$(field .samples "${options[@]}")" \
		'NR == 3 { printf "Report over %s, %d samples: %.2f s, %.0f MiB\n", title, samples, $1, $2 / 1024 }'
}

report "all $(($(store_bytes store) >> 20)) MiB"
report 'the last hour' --since "@$((${1:-30} * 86400 - 3600))"

#!/bin/bash
# history.sh [DAYS]: how much history fits the store. A day takes about half a minute.
# docs/service.md gives the method.
set -euo pipefail
# shellcheck source=tests/board/board.bash
. "$(dirname "$0")/../board/board.bash"

"$TOP/dev" build tests/bench/history
"$TOP/dev" cross
work=$(mktemp -d -p /dev/shm)
trap 'rm -r "$work"' EXIT
cd "$work"
arm-linux-gnueabihf-strip -o lua "$(lua thumb "$ARM_CC" -O2 -g)"
put lua "$WORKLOADS/mix.lua"

# 4,000 samples an interval, as four busy cores give in ten seconds at the default rate.
on_board <<'END' >/dev/null
for cpu in 0 1 2 3; do on_cpu $cpu lua /usr/bin/mix.lua 1000 $cpu; done
carom record -a -F 4000 --interval 250ms --duration 2s -o recording
END
echo "Recorded: $(board_json '"\(.samples) samples, \(.lost) lost"' recording) in 8 intervals"

"$TOP/build/tests/bench/history" out/recording store "${1:-30}" 64MiB

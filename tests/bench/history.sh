#!/bin/bash
# How much history fits the store, and what the service costs. docs/service.md gives the method.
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

printf '\nThe default cap, 64 MiB\n'
"$TOP/build/tests/bench/history" out/recording default 30 64MiB
printf '\nA cap of 1 MiB, which reaches every resolution\n'
"$TOP/build/tests/bench/history" out/recording small 10 1MiB

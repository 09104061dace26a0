#!/bin/bash
# What recording waits costs on the emulated board. docs/waits.md gives the method.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/board/board.bash
. "$(dirname "$0")/../board/board.bash"
# shellcheck source=tests/waits.bash
. "$TOP/tests/waits.bash"

need_packages jq
"$TOP/dev" cross
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
mkdir -p root/usr/bin
cp "$(waiters arm-linux-gnueabihf-)/switcher-stripped" root/usr/bin/switcher

on_board >/dev/null <<'END'
cd /out
# count NAME COMMAND...: the instructions of all cores meanwhile.
count() {
	name=$1
	shift
	carom stat -a -e instructions --format json -o $name.json -- "$@" >/dev/null
}
# Two lengths, so that starting and ending drop out.
for rounds in 1000 5000; do
	count plain$rounds taskset 1 switcher $rounds
	count record$rounds taskset 1 carom record --waits -o store$rounds -- switcher $rounds
done

# A sleep is two switches, and takes the timer's slack too.
for setting in none switcher; do
	printf '[waits]\nprocesses = %s\n' $setting >conf
	caromd --config conf --store /tmp/$setting &
	daemon=$!
	until_ready
	switcher 1000000 930 &
	sleep 2
	before=$(awk '/^ctxt/ { print $2 }' /proc/stat)
	count $setting sleep 10
	echo $(($(awk '/^ctxt/ { print $2 }' /proc/stat) - before)) >$setting.switches
	kill $! $daemon
	wait $daemon
done
END

instructions() { jq .events.instructions.count "out/$1.json"; }
plain=$(($(instructions plain5000) - $(instructions plain1000)))
recorded=$(($(instructions record5000) - $(instructions record1000)))
echo "A switch: $((plain / 8000)) instructions; 'record --waits' adds $(((recorded - plain) / 8000)), kernel included"
board_json '"  \(.waits) waits, \([.rows[] | select(.name == "[not seen]").self_percent] | add // 0)% of their time not seen"' \
	store5000 --event wait
awk -v more=$(($(instructions switcher) - $(instructions none))) '{
	printf "The service, at %d switches a second: %.3f%% of four cores, kernel included\n", $1 / 10, 100 * more / 4e10
}' out/switcher.switches

#!/bin/bash
# The daemon's memory and descriptors while processes, threads and program files come and go.
set -euo pipefail
# shellcheck source=tests/helpers.bash
. "$(dirname "$0")/../helpers.bash"

need_packages jq
programs=$(workloads)
work=$(mktemp -d)
cd "$work"

churn() {
	for ((round = 0; ; round++)); do
		cp "$programs/07_exec_storm" "program-$round"
		"./program-$round" 0.1
		"$programs/06_threads" 0.01
		rm "program-$round"
	done
}

churn >/dev/null &
target=$!
printf '%s\n' '[sampling]' 'rate = 1000' 'cpu_budget = none' '[store]' 'interval = 1s' >caromd.conf
"$CAROMD" --config caromd.conf --store store --socket socket --pid $target &
daemon=$!
trap 'kill $target $daemon; wait; rm -r "$work"' EXIT
export CAROM_SOCKET=socket

printf '%7s %14s %10s %12s\n' Seconds 'Sampled tasks' 'Memory/KiB' Descriptors
for step in 1 2 3 4 5 6; do
	sleep 20
	printf '%7d %14d %10d %12d\n' $((step * 20)) "$(field '.rows | length' store --by tid)" \
		"$(daemon_status '.memory_bytes / 1024')" "$(find "/proc/$daemon/fd" -type l | wc -l)"
done

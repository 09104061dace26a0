#!/bin/bash
# How the flame graph's page does with 100,000 distinct stacks. docs/flame-graphs.md gives the method.
set -euo pipefail
# shellcheck source=tests/helpers.bash
. "$(dirname "$0")/../helpers.bash"
# shellcheck source=tests/cli/stores.bash
. "$TOP/tests/cli/stores.bash"
# shellcheck source=tests/cli/browser.bash
. "$TOP/tests/cli/browser.bash"

need_packages time
work=$(mktemp -d)
cd "$work"
start_browser "$work"
trap 'stop_browser; rm -rf "$work"' EXIT

{ echo '> store' && many_stacks "${1:-100000}" 200; } | make_stores
/usr/bin/time -f 'carom flame: %U s user, %S s system, %M KiB' "$CAROM" flame store -o flame.html
echo "page: $(($(stat -c %s flame.html) / 1024)) KiB"

# The CPU time of the page's own thread, which a busy machine does not stretch.
thread_ms() {
	drive goog/cdp/execute '{"cmd": "Performance.getMetrics", "params": {}}' |
		jq '.value.metrics[] | select(.name == "ThreadTime").value * 1000 | round'
}

# measure NAME COMMAND...: from the input to two frames later.
measure() {
	local before
	before=$(thread_ms)
	"${@:2}"
	ask 'new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))' >/dev/null
	printf '%-28s %5d ms\n' "$1" $(($(thread_ms) - before))
}

make_store tiny @ 'app;main 1'
carom flame tiny -o tiny.html 2>/dev/null
open_page tiny.html
drive goog/cdp/execute '{"cmd": "Performance.enable", "params": {"timeDomain": "threadTicks"}}' >/dev/null
measure 'open' open_page flame.html
echo "nodes: $(ask page.model.count); boxes drawn: $(ask 'page.flames.rows.flat().length')"
measure 'hover' mouse "$(box app1)"
measure 'zoom in' click "$(box app1)"
measure 'zoom out' click "$(box all)"
click "$(part '#search')"
measure 'a key in the search box' keys 7
measure 'select a period' click "$(part '#bars > :nth-child(9)')"
measure 'back to the whole period' click "$(part '#reset')"
measure 'bottom up' click "$(part '#bottom-up')"
measure 'table' click "$(part '#table')"

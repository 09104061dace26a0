# shellcheck shell=bash
# Runs tests and counts their results. Needs common.sh.

# Results are gathered in $CAROM_TALLY. Whoever starts that file prints the count on exit.
start_tally() {
	[ -z "${CAROM_TALLY:-}" ] || return 0
	CAROM_TALLY=$(mktemp)
	export CAROM_TALLY
	trap 'finish_tally $?' EXIT
}

finish_tally() {
	[ "$1" -eq 0 ] || grep -q '^not ok' "$CAROM_TALLY" || echo "not ok - stopped early" >>"$CAROM_TALLY"
	# Each failure again, with the start and the end of what it said: a long log buries them.
	awk 'function flush(i) { for (i = 1; i <= n; i++) if (i <= 5 || i > n - 4) print said[i]; n = 0 }
		/^not ok/ { flush(); said[++n] = $0; next }
		n && /^#/ { said[++n] = substr($0, 1, 200); next }
		{ flush() }
		END { flush() }' "$CAROM_TALLY"
	awk '/^ok .*# (skip|SKIP)/ { skipped++; next } /^ok / { passed++ } /^not ok / { failed++ }
		END {
			printf "%d passed, %d failed%s\n", passed, failed, skipped ? ", " skipped " skipped" : ""
			exit failed > 0
		}' "$CAROM_TALLY" || set -- 1
	rm "$CAROM_TALLY"
	exit "$1"
}

# tally NAME COMMAND...: count the TAP lines it prints. A failure that prints none counts too.
tally() {
	local results
	results=$(mktemp)
	# Tests must not ask a server for debug files, nor find a service that runs on this machine.
	env -u DEBUGINFOD_URLS CAROM_SOCKET=/nonexistent "${@:2}" </dev/null | tee "$results" ||
		grep -q '^not ok' "$results" || echo "not ok - $1" | tee -a "$results"
	cat "$results" >>"$CAROM_TALLY"
	rm "$results"
}

# check NAME COMMAND...: its exit status is one result.
check() {
	if "${@:2}"; then echo "ok - $1"; else echo "not ok - $1"; fi | tee -a "$CAROM_TALLY"
}

run_bats() {
	need_packages bats jq
	tally bats bats --tap --timing --print-output-on-failure "$@"
}

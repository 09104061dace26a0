# shellcheck shell=bash
# Runs bats and counts its results. Needs common.sh.

# run_bats FILE...: print each result, then "N passed, N failed, N skipped". With $CAROM_TALLY set,
# the results are also added to that file.
run_bats() {
	local results status=0
	need_packages bats jq
	results=$(mktemp)
	# Tests must not ask a server for debug files, nor find a service that runs on this machine.
	env -u DEBUGINFOD_URLS CAROM_SOCKET=/nonexistent \
		bats --tap --timing --print-output-on-failure "$@" </dev/null | tee "$results" || status=1
	if [ $status -ne 0 ] && ! grep -q '^not ok' "$results"; then
		echo "not ok - bats itself failed" >>"$results"
	fi
	[ -z "${CAROM_TALLY:-}" ] || cat "$results" >>"$CAROM_TALLY"
	print_tally "$results"
	rm "$results"
	return $status
}

print_tally() {
	awk '/^ok .*# skip/ { skipped++; next } /^ok / { passed++ } /^not ok / { failed++ }
		END { printf "%d passed, %d failed%s\n", passed, failed, skipped ? ", " skipped " skipped" : "" }' "$1"
}

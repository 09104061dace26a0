#!/bin/bash
# How much history fits the store, how true its roll-ups are, and how long views of it take.
# docs/history.md gives the method.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/board/field.bash
. "$(dirname "$0")/../board/field.bash"

need_packages jq time
"$TOP/dev" build tests/bench/history
"$TOP/dev" cross
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

# Enough for a chain of intervals in which no sample comes twice.
record_mix() {
	on_field <<<'carom record -a -F 4000 -o /out/recording -- field mix 8' >/dev/null
	rm -r root
}
recording=$(cached field-mix "$(field_root)" record_mix)/out/recording
echo "Recorded: $(field .samples "$recording" --by cpu) samples"
symbols=(--sysroot "$(field_root)" --sysroot "$(board_libraries)")

"$TOP/build/tests/bench/history" year "$recording" store

# timed TITLE COMMAND...: the median of three runs.
timed() {
	for _ in 1 2 3; do command time -f '%U %S %e %M' -a -o "$1" "$CAROM" "${@:2}" "${symbols[@]}" >/dev/null 2>&1; done
	sort -n "$1" | awk -v title="$1" 'NR == 2 { printf "%s: %.1f s, %.1f s of CPU, %.0f MiB\n", title, $3, $1 + $2, $4 / 1024 }'
}

timed 'report on all of it' report store
timed 'report on the last hour' report store --last 1h
timed 'flame on all of it' flame store -o flame.html

"$TOP/build/tests/bench/history" day "$recording" day
echo "A day as recorded: $(($(store_bytes day) / 86400 / 4)) bytes for 100 samples"

# worst MEASURE STORE: the largest change of any function from the day as recorded, and how many are real.
worst() {
	carom diff day "$2" --measure "$1" --format json "${symbols[@]}" 2>/dev/null |
		jq -r '[([.rows[].change | fabs] | max), ([.rows[] | select(.noise | not)] | length)] | @tsv'
}

cut_share() { field '[.rows[] | select(.name == "[cut]").total_percent] | add // 0' "$1" "${symbols[@]}"; }

printf '%-8s %10s %8s %11s %8s %6s\n' Roll-up 'Worst self' Changes 'Worst total' Changes 'Cut %'
printf '%-8s %47s\n' none "$(cut_share day)"
for level in '1 10min' '2 hour' '3 day'; do
	store=day.${level% *}
	# shellcheck disable=SC2046,SC2183 # two numbers each
	printf '%-8s %10s %8s %11s %8s %6s\n' "${level#* }" $(worst self "$store") $(worst total "$store") "$(cut_share "$store")"
done

#!/bin/bash
# Stacks and rows of the field image's programs; docs/call-stacks.md explains the columns.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/board/field.bash
. "$(dirname "$0")/../board/field.bash"
# shellcheck source=tools/build.sh
. "$TOP/tools/build.sh"
# shellcheck source=tests/bench/unwind/snapshots.sh
. "$TOP/tests/bench/unwind/snapshots.sh"
# shellcheck source=tests/bench/unwind/field-snapshots.sh
. "$TOP/tests/bench/unwind/field-snapshots.sh"

build_armhf
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

# Each program under "record", and then three times under the service, whose rate is a tenth.
on_field >/dev/null <<'END'
for name in $(field list); do carom record -o /out/$name -- field $name >/dev/null 2>&1; done
caromd --store /out/service 2>/out/log &
until_ready
for name in $(field list); do
	carom mark $name
	for _ in 1 2 3; do field $name >/dev/null 2>&1; done
done
carom mark --end
kill $! && wait $!
END

# stack_figures REPORT_ARGUMENT...
stack_figures() {
	field_report "$@" --format folded >stacks 2>/dev/null
	field_report "$@" --format json 2>/dev/null >report
	printf ' %7d %6.1f %6.1f %5d' "$(jq .samples report)" "$(share '\[cut]' stacks)" \
		"$(share '\[gap]' stacks)" "$(jq .lost report)"
}

top_rows() {
	field_report "out/$1" --format json 2>/dev/null | jq '[.rows[:25][].self_percent] | add' | xargs printf ' %8.1f'
}

false_frames() {
	local process
	for process in "$snapshots/$1"/*/; do (cd "$process" && "$work/judge" "$(field_packages)"); done |
		awk '{ all += $1; judged += $2; wrong += $3 }
			END { printf " %8.1f %6s", 100 * judged / all, judged ? sprintf("%.2f", 100 * wrong / judged) : "-" }'
}

# Each process starts with empty caches, as if its program had never run before.
unwinding_cost() {
	local process
	for process in "$snapshots/$1"/*/; do
		(cd "$process" && qemu-arm -L "$(arm_root)" -plugin "$work/count.so" "$work/cost")
	done | awk '{ instructions += $2 + $3; samples += $5 } END { printf " %5.0f", instructions / samples / 1000 }'
}

need_packages qemu-user
snapshots=$(field_snapshots)
build_host_tool judge
build_arm_tool cost
gcc -O2 -shared -fPIC "$BENCH/count_plugin.c" -o count.so
printf '%-8s %27s  %27s\n' '' 'carom record' caromd
printf '%-8s %7s %6s %6s %5s  %7s %6s %6s %5s %8s %8s %6s %5s\n' program samples 'cut %' 'gap %' lost samples \
	'cut %' 'gap %' lost '25 rows' 'judged %' 'false %' us
for name in $("$FIELD/field" list); do
	printf '%-8s%s %s%s%s%s\n' "$name" "$(stack_figures "out/$name")" \
		"$(stack_figures out/service --phase "$name")" "$(top_rows "$name")" "$(false_frames "$name")" \
		"$(unwinding_cost "$name")"
done

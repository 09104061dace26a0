#!/usr/bin/env bats
# carom report: its views, formats and selectors.
# shellcheck disable=SC2154 # bats sets $stderr

load ../helpers

setup_file() {
	PROGRAMS=$(workloads)
	CHAIN=$BATS_FILE_TMPDIR/chain ODD=$BATS_FILE_TMPDIR/odd
	export PROGRAMS CHAIN ODD
	carom record -o "$CHAIN" -F 2000 -- sh -c "'$PROGRAMS/02_qsort_chain' 0.8; '$PROGRAMS/spin' 0.2; true"
	carom record -o "$ODD" -F 2000 -- "$PROGRAMS/13_odd_names" 0.5
}

@test "report: every breakdown adds up to all samples" {
	for by in function object line process thread unit cpu pid tid phase board; do
		has '.samples > 0 and ([.rows[].self] | add) == .samples' "$CHAIN" --by "$by"
	done
	[ "$(carom report "$CHAIN" --format folded | awk '{ sum += $NF } END { print sum }')" = \
		"$(field .samples "$CHAIN")" ]
}

@test "report: text has the event, the mode, and self and total columns" {
	run -0 --separate-stderr carom report "$CHAIN"
	contains "$output" "$(field .event "$CHAIN")" "$(field .mode "$CHAIN")" Self Total
	[[ $output =~ [0-9]%\ +[0-9.]+%\ +[0-9]+\ +02_qsort_chain\ +compare_items ]]
}

@test "report: a caller's total holds its callees, and recursion counts once" {
	has '.rows | map({ (.name): . }) | add |
		.sort_items.total >= .compare_items.total and .sort_items.self < .compare_items.self' "$CHAIN"
	# shellcheck disable=SC2016
	has '.samples as $all | all(.rows[]; .total <= $all and .self <= .total)' "$CHAIN"
}

@test "report: the tree goes from the roots down" {
	run -0 field '.rows[] | select(.name | test("^(main|caller_75|sort_items)$")) | "\(.depth) \(.name)"' \
		"$CHAIN" --tree --process 02_qsort_chain
	depth=${lines[0]% *}
	[ "${lines[*]:0:3}" = "$depth main $((depth + 1)) caller_75 $((depth + 2)) sort_items" ]
	run -0 carom report "$CHAIN" --tree
	contains "$output" caller_75 caller_25
}

@test "report: --callers shares a function out among its callers" {
	run -0 field '.rows[] | select(.depth <= 1) | .name' "$CHAIN" --callers sort_items
	[ "${lines[*]}" = 'sort_items caller_75 caller_25' ]
	run -1 carom report "$CHAIN" --callers sort_item
	contains "$output" "'sort_item'"
}

@test "report: --by line finds the hot line" {
	line=$(grep -n 'BURN(' "$WORKLOADS/spin.c" | cut -d: -f1)
	[ "$(field '.rows[0] | "\(.name) \(.function)"' "$CHAIN" --by line --process spin)" = "spin.c:$line spin" ]
}

@test "report: selectors partition the samples" {
	all=$(field .samples "$CHAIN")
	for by in process cpu; do
		sum=0
		for value in $(field '.rows[].name' "$CHAIN" --by "$by"); do
			sum=$((sum + $(field .samples "$CHAIN" "--$by" "$value")))
		done
		[ "$sum" -eq "$all" ]
	done
	[ "$(field .samples "$CHAIN" --process 'sp*, 02_*,sh')" -eq "$all" ]
	[ "$(field .samples "$CHAIN" "$ODD")" -eq $((all + $(field .samples "$ODD"))) ]
}

@test "report: a selector that matches nothing says what there is" {
	run -1 carom report "$CHAIN" --process spun
	contains "$output" 'no samples match' spin
	run -1 carom report "$CHAIN" --until '2 days ago'
	contains "$output" "$(date -d "@$(field .start "$CHAIN")" +%F)"
	run -2 carom report "$CHAIN" --since 03/04/2026
	contains "$output" 'day and month'
	[ "$(field .samples "$CHAIN" --since '2 hours ago')" = "$(field .samples "$CHAIN")" ]
}

@test "report: no format lets a control byte through" {
	for format in text json csv folded; do
		for view in --all --tree '--by thread' '--by line'; do
			[[ $format != folded || $view = --all ]] || continue
			# shellcheck disable=SC2086
			carom report "$ODD" --format $format $view >output 2>&1
			grep -q 'x1b' output
			iconv -f utf-8 -t utf-8 output >/dev/null
			[ "$(tr -d '\000-\011\013-\037\177' <output)" = "$(cat output)" ]
		done
	done
}

# bats test_tags=full
@test "report: CSV reads back cell for cell, and holds no formula" {
	need_packages sqlite3
	carom report "$ODD" --format csv >odd.csv
	run -0 sqlite3 :memory: '.import --csv odd.csv rows' 'select name from rows where self > 0'
	contains "$output" '</script><b>bold</b>&amp;' "say \"hi\", it's \\" "'=1+1" 'semi;colon 999'
	lacks "$output" columns
	[ "$(sqlite3 :memory: '.import --csv odd.csv rows' 'select sum(self) from rows')" = "$(field .samples "$ODD")" ]
}

@test "report: a semicolon in a name does not split a folded frame" {
	run -0 carom report "$ODD" --format folded
	contains "$output" 'semi\x3bcolon 999'
}

@test "report: a full disk is an error" {
	run -1 sh -c "'$CAROM' report '$CHAIN' >/dev/full"
	contains "$output" 'No space left'
}

#!/usr/bin/env bats
# carom report: its views, formats and selectors.
# shellcheck disable=SC2154 # bats sets $stderr

load ../helpers
load stores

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

@test "report: --callers lists every caller of a recursive function, each stack once" {
	make_store s @ 'p;main;run;call;run;call;run 10' 'p;main;run;resume;run;leaf 5' 'p;main;run;run 2' 'p;idle 83'
	[ "$(field '.rows[] | "\(.depth):\(.name)=\(.total)"' s --callers run | xargs)" = \
		'0:run=17 1:main=17 1:call=10 2:run=10 1:resume=5 2:run=5 1:run=2' ]
	contains "$(carom report s --callers run)" '17.0%' 'It is recursive'
	lacks "$(carom report s --callers leaf)" recursive
}

@test "report: notes take three short lines, the gravest first, and -v and JSON have them all" {
	for name in small middle large; do
		cp "$PROGRAMS/spin" $name
		objcopy --strip-all --remove-section .note.gnu.build-id $name
	done
	carom record -o s -F 2000 -- sh -c './small 0.2; ./middle 0.3; ./large 0.4' 2>recorded
	make_store lossy '@ lost=5000' 'p;f 1'
	run -0 --separate-stderr carom report s lossy
	[ ${#stderr_lines[@]} = 3 ]
	contains "${stderr_lines[0]}" 'records were lost'
	contains "${stderr_lines[1]}" 'no name in'
	contains "${stderr_lines[2]}" 'no name in' '(-v: '
	holds "$(sed -n 's/carom: \([0-9.]*\)% .*/\1/p' <<<"$stderr" | paste -sd'>' | sed 's/>/>=/')"
	holds "$(cat recorded - <<<"$stderr" | wc -L) <= 120"
	contains "$output" 'from s and lossy'
	run -0 --separate-stderr carom report s lossy -v
	contains "$stderr" small middle large 'lower the rate' Tried:
	[ "$(field '.notes | length' s lossy)" = ${#stderr_lines[@]} ]
}

@test "report: a ratio has its error, which covers the truth" {
	make_store s '@ event=cycles' 'p;few 30' 'p;many 10000' 'p;none 100' \
		'@ event=instructions' 'p;few 18' 'p;many 10100'
	[ "$(field '.rows[] | "\(.name) \(.ratios.IPC | .value, .error)"' s --event cycles | xargs)" = \
		'many 1.01 many 0.028 none 0 none 0.02 few 0.6 few 0.364' ]
	contains "$(carom report s --event cycles)" '1.01 +-0.03' '0.60 +-0.36'
	contains "$(carom report s --event cycles --format csv)" ',IPC,IPC_error' ',0.600,0.364'
}

@test "report: long and wide object names keep the columns straight" {
	cp "$PROGRAMS/spin" a-program-whose-name-is-far-too-long
	cp "$PROGRAMS/spin" 名前
	carom record -o s -- sh -c './a-program-* 0.2; ./名前 0.2'
	[ "$(carom report s | grep -E ' (spin|Function)$' | sed 's/名前/wide/; s/[^ ]*$//' |
		awk '{ print length }' | uniq -c | awk '{ print $1 }')" = 3 ]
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

# shellcheck shell=bash
# The right answer of each program in tests/workloads, for the host's tests and the board's.
# The caller defines "view NAME REPORT_ARGUMENT...", which reports on that program's recording.

# stacks NAME [REPORT_ARGUMENT...]: its folded stacks in ./stacks, and its messages in ./messages.
stacks() {
	view "$1" --format folded -v "${@:2}" >stacks 2>messages
	awk '{ print $NF, $0 }' stacks | sort -nr | sed -n '1,12s/^[0-9]* //p' | cut -c1-300
	cat messages
}

# is_share REGEX PERCENT [OF_REGEX]: within four standard errors, and two points for the machine.
is_share() {
	local count
	count=$(WHOLE=${3:-.} awk '{ count = $NF; sub(/ [0-9]+$/, "") } $0 ~ ENVIRON["WHOLE"] { all += count }
		END { print all + 0 }' stacks)
	holds "$count >= 100"
	near "$(share "$1" stacks "${3:-.}")" "$2" "(2 + 4 * sqrt($2 * (100 - $2) / $count))"
}

# is_most REGEX [OF_REGEX [PERCENT]]
is_most() { holds "$(share "$1" stacks "${2:-.}") >= ${3:-99.5}"; }

is_present() { holds "$(share "$1" stacks) > 0"; }
is_absent() { holds "$(share "$1" stacks) == 0"; }

# An interrupt may put kernel frames on top of any stack.
END='(;|$)'
FROM_START='^[^;]*;_start;(.*;)?main'

answer_01() {
	stacks "$1"
	is_share "$FROM_START;work_60$END" 60 work_
	is_share "$FROM_START;work_30$END" 30 work_
	is_share "$FROM_START;work_10$END" 10 work_
}

answer_02() {
	stacks "$1" "${@:2}"
	is_most compare_items '__libc_start_main|\[cut\]' 90
	is_most "$FROM_START;caller_[27]5;sort_items;.+;compare_items$END" compare_items
	is_share ';caller_75;' 75 compare_items
}

# With no symbols anywhere the stacks are still whole: the unstripped twin names them later.
answer_02_stripped() {
	stacks 02_stripped
	is_absent compare_items
	is_most '^02_stripped;02_stripped\+0x.*;02_stripped\+0x' . 90
	contains "$(cat messages)" 'no name in' '/.debug/02_stripped: No such file'
	answer_02 02_stripped --debug-dir "$1"
}

answer_03() {
	stacks 03_deep_recursion
	is_most deep_leaf . 90
	awk -F';recurse' '/deep_leaf/ && (NF != 301 || $1 !~ /;_start;.*;main$/) { exit 1 }' stacks
}

# 04_big_frames was recorded with the default snapshot, and 04_big_frames.64k with the largest.
answer_04() {
	stacks 04_big_frames
	is_share "$FROM_START;small_frame;frame_leaf$END" 33.3 frame_leaf
	is_share "$FROM_START;big_frame;frame_leaf$END" 33.3 frame_leaf
	is_share "^[^;]*;\[cut\];untouched_frame;frame_leaf$END" 33.3 frame_leaf
	contains "$(cat messages)" 'end early' 'in 04_big_frames' '--stack-size'
	stacks 04_big_frames.64k
	is_share "$FROM_START;big_frame;frame_leaf$END" 33.3 frame_leaf
	is_share "(\[cut\]|;main);untouched_frame;frame_leaf$END" 33.3 frame_leaf
}

answer_05() {
	stacks 05_signal_handler
	is_share "$FROM_START;plain_work$END" 33.3 _work
	is_share "$FROM_START;send_signal;.+;on_usr1;handler_work$END" 33.3 _work
	is_share "($FROM_START;send_signal;.+|\[cut\];(.+;)?)on_usr2;altstack_work$END" 33.3 _work
	is_absent '\[cut\].*(plain_work|handler_work|send_signal).*altstack_work'
}

answer_06() {
	stacks 06_threads
	is_most '^[^;]*;[^[].*;thread_main;thread_work' thread_work
	view 06_threads --by thread --format json | jq -r '.rows[] | "\(.name) \(.self)"' >stacks
	is_share '^early-[0-9][0-9]$' 50 '^(early|late)-'
	holds "$(grep -cE '^(early|late)-' stacks) >= 120"
}

answer_07() {
	stacks 07_exec_storm
	is_share "$FROM_START;child_work$END" 50 '(child|parent)_work'
	is_share "$FROM_START;parent_work$END" 50 '(child|parent)_work'
}

answer_09() {
	stacks "$1"
	is_most "$FROM_START;really_ran$END" '__libc_start_main|\[cut\]' 90
	is_absent never_ran
	is_absent '\(deleted'
}

answer_10() {
	stacks 10_jit_map
	is_share "$FROM_START;call_jit;jit_stable$END" 50 ';call_jit;'
	is_share "$FROM_START;call_jit;jit old tenant$END" 25 ';call_jit;'
	is_share "$FROM_START;call_jit;jit new tenant$END" 25 ';call_jit;'
}

answer_11() {
	stacks 11_vdso
	is_most read_clock . 90
	is_most "$FROM_START;clock_[27]5;read_clock$END" read_clock
	is_most 'read_clock;[_a-z]*clock_gettime' read_clock 80
	is_share ';clock_75;' 75 read_clock
	is_absent ';_init'
}

answer_12() {
	local phase
	stacks 12_phase_lock
	for phase in a b c d; do
		is_share "$FROM_START;phase_$phase$END" 25 phase_
	done
}

answer_13() {
	local name
	view 13_odd_names --format json | jq -r '.rows[] | "\(.name) \(.self)"' >stacks
	for name in '</script><b>bold</b>&amp;' "say \"hi\", it's \\\\" '=1\+1' 'semi;colon 999' \
		'\\x1b\[31mred\\x0aline\\xff'; do
		is_share "^$name\$" 20 'script|say|=1|semi|red'
	done
	view 13_odd_names --by thread --format json | jq -r '.rows[] | "\(.name) \(.self)"' >stacks
	for name in '</script><b>' "a\"b',c\\\\" 'x;y\) R 1 \(z' '\\x1b\[31m\\x0a\\x09\\xff' '=1\+1'; do
		is_share "^$name\$" 20
	done
}

answer_14() {
	local inlined=';dsp::step[^;]*;dsp::mix'
	stacks 14_templates
	is_share "main;dsp::Filter<float, 4u>::run\(\)$inlined" 40 dsp::
	is_share "main;dsp::Filter<std::pair<int, long>, 3u>::run\(\)$inlined" 30 dsp::
	is_share "main;dsp::scale\(int\)$inlined" 20 dsp::
	is_share "main;dsp::scale\(double\)$inlined" 10 dsp::
	view 14_templates --format json | jq -r '.rows[] | "\(.name) \(.self)"' >stacks
	is_share '^dsp::scale\(int\)$' 20 dsp::
}

answer_15() {
	local shapes='(early_exit|mostly_prologue|variable_frame)'
	stacks 15_frame_shapes
	is_most "$shapes" . 60
	is_most "$FROM_START;drive;$shapes$END" "$shapes|tiny_leaf" 100
	is_absent "$shapes;$shapes"
	is_most "drive;$shapes;tiny_leaf$END" tiny_leaf 100
}

# shellcheck disable=SC2034 # for the tests
VARIANTS_OF_02=(02_qsort_chain 02_nopie 02_lld 02_lld_debuglink 02_nobuildid 02_debuglink 02_static
	02_debugframe 02_debugframe_debuglink 02_minidebug)

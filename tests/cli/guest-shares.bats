#!/usr/bin/env bats
# One user's program costs the daemon no more than its share, and costs the others nothing.
# shellcheck disable=SC2154 # the helpers set $pid and $daemon

load ../helpers
load guest

setup() { enter_public_folder "$PROGRAMS"/{greedy,spin,10_jit_map,old-plugin.so}; }

# be_greedy ARGUMENT...: as another user, where that can be.
be_greedy() {
	local user=()
	[ "$(id -u)" -ne 0 ] || user=(--reuid=65534 --regid=65534 --clear-groups)
	watched_for_good "${user[*]}" ./greedy "$@"
	eventually grep -qs ready said
}

has_note() { has ".notes | any(test(\"$1\"))" store "${@:2}"; }

@test "shares: JIT maps of many processes stay within their user's share, and another's names stay" {
	needs_root
	watch_shell '[sampling]' 'memory_limit = 16MiB' 'cpu_budget = none' '[store]' 'interval = 200ms'
	before=$(daemon_status .memory_bytes)
	be_greedy names 6
	eventually has_note 'greedy passed its share of the recorder.s memory'
	watched './10_jit_map 1.5 >>said'
	flush
	holds "$(daemon_status .peak_memory_bytes) - $before < 16 * 1048576"
	holds "$(self jit_stable store --process 10_jit_map) > 25"
	run -1 has_note 'passed its share' --process 10_jit_map
}

@test "shares: a JIT map that keeps changing lowers nobody else's rate" {
	watch_shell '[store]' 'interval = 200ms'
	watched_for_good ./spin 600
	be_greedy churn
	eventually has_note 'greedy passed its share of the recorder.s CPU time'
	sleep 5
	daemon_status ".rate == $(true_rate 100)"
	folded --process spin
	holds "$(share ';main;spin' stacks) > 90"
	run -1 has_note 'passed its share|lowered' --process spin
}

@test "shares: a flood of mappings lowers nobody else's rate" {
	needs_root
	watch_shell '[store]' 'interval = 200ms'
	watched_for_good ./spin 600
	be_greedy mappings
	eventually has_note 'greedy passed its share'
	sleep 5
	daemon_status ".rate == $(true_rate 100)"
	folded --process spin
	holds "$(share ';main;spin' stacks) > 90"
}

@test "shares: more libraries than the daemon may open leave it its descriptors" {
	watch_shell
	prlimit --pid "$daemon" --nofile=64:64
	be_greedy files 300 old-plugin.so
	watched './spin 0.5'
	flush
	holds "$(find "/proc/$daemon/fd" -type l | wc -l) < 40"
	folded --process spin
	holds "$(share ';main;spin' stacks) > 90"
}

@test "shares: a JIT map older than its process is not believed, and one written after its fork is" {
	for age in '30 days ago:0' 'now:1'; do
		run -0 carom record -o store --duration 500ms -- bash -c "map=/tmp/perf-\$\$.map; echo \$map >>said
			echo '1000 7fffffff0000 from_the_map' >\$map; touch -d '${age%:*}' \$map; exec ./greedy quiet"
		holds "$(field .samples store) > 20 && ($(self from_the_map store) > 50) == ${age#*:}"
		[ "${age#*:}" = 1 ] || [ "$(self from_the_map store)" = 0 ]
	done
}

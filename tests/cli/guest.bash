# shellcheck shell=bash
# A shell that the daemon watches, and mounts that go with the test.
# shellcheck disable=SC2154 # the helpers set $pid and $daemon

setup_file() {
	PROGRAMS=$(workloads)
	export PROGRAMS
}

teardown() {
	local folder
	end_background
	[ ! -e "$BATS_TEST_TMPDIR/.mounts" ] || while read -r folder; do
		! grep -q " $folder " /proc/mounts || umount -l "$folder"
	done <"$BATS_TEST_TMPDIR/.mounts"
	[ ! -e said ] || grep '^/tmp/perf-' said | xargs -r rm -f
	[ -z "${PUBLIC:-}" ] || rm -r "$PUBLIC"
}

# watch_shell [SETTING_LINE...]: the daemon samples whatever "watched" and "watched_for_good" run.
watch_shell() {
	mkfifo commands answers
	exec 7<>commands 8<>answers
	background sh -c 'exec sh <commands 7>&- 8>&-'
	start_daemon "$pid" "$@"
}

# watched COMMAND_LINE: returns with its status when it has ended.
watched() {
	local status
	echo "{ $*
	} </dev/null; echo \$? >answers" >&7
	read -r -t 120 status <&8
	return "$status"
}

# watched_for_good COMMAND_LINE: it ends with the shell, and prints to ./said.
watched_for_good() { watched "setpriv --pdeathsig KILL $* >>said &"; }

# mounted FOLDER: a new folder, from which the test's end unmounts what is left.
mounted() {
	needs_root
	mkdir -p "$1"
	echo "$PWD/$1" >>"$BATS_TEST_TMPDIR/.mounts"
}

# Every sample so far is in the store afterwards.
flush() { carom mark --end; }

# folded REPORT_ARGUMENT...: into ./stacks.
folded() { carom report store --format folded "$@" >stacks; }

helper_of() { pgrep -P "$daemon" -x caromd-files; }

# is_held TEXT: whether the daemon or its helper has a file open whose path holds that.
is_held() { find "/proc/$daemon/fd" "/proc/$(helper_of)/fd" -lname "*$1*" 2>/dev/null | grep -q .; }

build_id() { readelf -n "$1" | awk '/Build ID/ { print $3 }'; }

# shellcheck shell=bash
# What the command tests, board tests and benchmarks share. Each test starts in an empty folder.
# shellcheck disable=SC2034,SC2154 # the tests use these variables, and bats sets $output and $stderr

[ -z "${BATS_VERSION:-}" ] || bats_require_minimum_version 1.5.0
# shellcheck source=tools/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../tools/common.sh"
# shellcheck source=tools/debian.sh
. "$TOP/tools/debian.sh"

CAROM=$TOP/build/carom
CAROMD=$TOP/build/caromd
WORKLOADS=$TOP/tests/workloads
ARM_CC=arm-linux-gnueabihf-gcc
unset DEBUGINFOD_URLS
RANDOM=1

setup() { cd "$BATS_TEST_TMPDIR" || return; }

teardown() {
	end_background
	[ -z "${PUBLIC:-}" ] || rm -r "$PUBLIC"
}

carom() { "$CAROM" "$@"; }

# background COMMAND...: start it, leaving its ID in $pid. It is ended after the test.
background() {
	"$@" 3>&- &
	pid=$!
	echo "$pid" >>"$BATS_TEST_TMPDIR/.background"
}

end_background() {
	local id
	[ -e "$BATS_TEST_TMPDIR/.background" ] || return 0
	for id in $(jobs -p); do
		if grep -qx "$id" "$BATS_TEST_TMPDIR/.background"; then
			kill -9 "$id" 2>/dev/null || true
			wait "$id" 2>/dev/null || true
		fi
	done
}

# eventually COMMAND...: wait until it succeeds, for up to a minute.
eventually() {
	local deadline=$((SECONDS + 60))
	until "$@"; do
		[ $SECONDS -lt $deadline ] || { echo "never true: $*" >&2 && return 1; }
		sleep 0.05
	done
}

# contains TEXT PART...: each PART is in TEXT.
contains() {
	local part
	for part in "${@:2}"; do
		[[ $1 == *"$part"* ]] || { printf 'missing "%s" in:\n%s\n' "$part" "$1" >&2 && return 1; }
	done
}

lacks() {
	[[ $1 != *"$2"* ]] || { printf 'unwanted "%s" in:\n%s\n' "$2" "$1" >&2 && return 1; }
}

# holds 'A < B': an awk condition on numbers. awk would take a word, such as JSON's null, for 0.
holds() {
	[[ ! ${1//sqrt/} =~ (^|[^0-9.])[A-Za-z_] ]] || { echo "not numbers: $1" >&2 && return 1; }
	awk "BEGIN { exit !($1) }" || { echo "false: $1" >&2 && return 1; }
}

# near VALUE EXPECTED TOLERANCE
near() { holds "$1 >= $2 - $3 && $1 <= $2 + $3"; }

# field JQ_FILTER REPORT_ARGUMENT...: from the JSON report.
field() { carom report --format json "${@:2}" 2>/dev/null | whole_numbers | jq -r "$1"; }

# jq 1.6 prints 60.0 as 60, and later ones as it was written.
whole_numbers() { sed -E 's/^( *("[A-Za-z_]+": )?-?[0-9]+)\.0(,?)$/\1\3/'; }

# self NAME REPORT_ARGUMENT...: that row's own percentage, or 0.
self() {
	carom report --format json "${@:2}" 2>/dev/null |
		jq --arg name "$1" '[.rows[] | select(.name == $name).self_percent] | add // 0'
}

# share REGEX FOLDED_FILE [OF_REGEX]: the percentage of samples whose stack matches, of all or of
# those that match OF_REGEX.
share() {
	PART=$1 WHOLE=${3:-.} awk '{ count = $NF; sub(/ [0-9]+$/, "") }
		$0 ~ ENVIRON["WHOLE"] { all += count; if ($0 ~ ENVIRON["PART"]) part += count }
		END { printf "%.2f\n", all ? 100 * part / all : -1 }' "$2"
}

# built NAME INPUTS COMMAND...: a cache folder that COMMAND fills, made again when one of the files
# or words in INPUTS, or COMMAND itself, changes. COMMAND finds copies of those files in $SOURCES,
# which is laid out as tests/ is, and its arguments name the copies.
built() {
	local input key words=${*:3}
	key=$(
		declare -f build_from_copies "$3" || true
		echo "${words//"$TOP"/}"
		for input in $2; do [ ! -f "$input" ] || cat "$input"; done
	)
	cached "test-$1" "$key" build_from_copies "${@:2}"
}

# A program names its sources, and the cache outlives the checkout that filled it.
build_from_copies() {
	local input arguments=("${@:3}")
	SOURCES=$PWD.sources
	rm -rf "$SOURCES"
	for input in $1; do
		[[ $input != "$TOP"/tests/* ]] || install -D "$input" "$SOURCES/${input#"$TOP"/tests/}"
	done
	"$2" "${arguments[@]/#"$TOP"\/tests/$SOURCES}"
	if grep -rlF "$TOP/tests/" .; then die "those files name the checkout; compile from \$SOURCES"; fi
}

# workloads [CROSS_PREFIX]: the folder of the programs in tests/workloads, with their variants.
workloads() {
	need_packages lld xz-utils
	built "workloads${1:+-arm}" "$(echo "$WORKLOADS"/{build.sh,*.[ch],*.cpp})" \
		env CROSS="${1:-}" "$WORKLOADS/build.sh" .
}

# lua NAME CC FLAGS...: the path of a Lua interpreter built so.
lua() {
	echo "$(built "lua-$1" "$WORKLOADS/lua.sh ${*:3}" "$WORKLOADS/lua.sh" lua "${@:2}")/lua"
}

needs_root() { [ "$(id -u)" -eq 0 ] || skip "needs root"; }

has_cpu_events() { [ "$(id -u)" -eq 0 ] || [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 0 ]; }

# true_rate HZ: what asking for it gives this user. The period of inherited events is 3.82% shorter.
true_rate() { if has_cpu_events; then echo "$1"; else echo $((($1 * 10000 + 4809) / 9618)); fi; }

# Moves to a folder that everyone may use, with copies of the programs: the checkout may be private.
enter_public_folder() {
	PUBLIC=$(mktemp -d)
	chmod 777 "$PUBLIC"
	cp "$CAROM" "$CAROMD" "$@" "$PUBLIC"
	cd "$PUBLIC" || return
}

# as_user COMMAND...: with no privileges.
as_user() {
	if [ "$(id -u)" -eq 0 ]; then
		setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
	else
		"$@"
	fi
}

# start_daemon PID [SETTING_LINE...]: caromd on that process, with ./store, ./caromd.conf and ./log.
# Its ID is left in $daemon.
start_daemon() {
	export CAROM_SOCKET=$PWD/socket
	printf '%s\n' "${@:2}" >caromd.conf
	background "$CAROMD" --config caromd.conf --store store --socket "$CAROM_SOCKET" --pid "$1" 2>log
	daemon=$pid
	eventually grep -qs ': ready;' log || { cat log && return 1; }
}

# stop_daemon: and expect a clean end.
stop_daemon() { kill "$daemon" && wait "$daemon"; }

# daemon_status JQ_FILTER: it is also the test's condition, if it gives true or false.
daemon_status() { carom status --format json 2>/dev/null | jq -er "$1"; }

# has JQ_CONDITION REPORT_ARGUMENT...: of the JSON report.
has() { [ "$(field "$@")" = true ]; }

store_bytes() { find "$1" -type f -printf '%s\n' | awk '{ sum += $1 } END { print sum + 0 }'; }

# A segment whose name has two different numbers is a roll-up.
has_roll_up() { find "$1" -name '*.seg' -printf '%f\n' | awk -F'[-.]' '$1 != $2 { n++ } END { exit !n }'; }

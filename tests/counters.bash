# shellcheck shell=bash
# What the tests of instrumentation counters share. Needs helpers.bash.
# shellcheck disable=SC2034,SC2154 # the tests use these variables, and background() sets $pid

COUNTED=$WORKLOADS/counters
# shellcheck source=tests/workloads/counters/talk.sh
. "$COUNTED/talk.sh"

need_compilers() {
	need_packages clang-14 clang-19 llvm-14 llvm-19 libclang-rt-14-dev libclang-rt-19-dev lld-19 jq
}

compile_service() {
	"$@" -O2 -g -fPIC -c "$SOURCES/workloads/counters/library.c"
	"$@" -O2 -g -c "$SOURCES/workloads/counters/service.c"
	"${@/#-no-pie/-fPIC}" -Wl,--build-id -shared library.o -o libcounted.so
	# shellcheck disable=SC2016 # for the loader
	"$@" -Wl,--build-id service.o -L. -lcounted -Wl,-rpath,'$ORIGIN' -o service
}

# service CC FLAGS...: the folder with service and libcounted.so, built so.
service() { built counted "$COUNTED/service.c $COUNTED/library.c" compile_service "$@"; }

# serve FOLDER [NAME]: start that service, leaving its ID in $pid. Its runtime writes to ./own.
serve() {
	pipes "${2:-service}"
	background env LLVM_PROFILE_FILE="${PROFILE_FILE:-own/%m.profraw}" GCOV_PREFIX=own \
		GCOV_PREFIX_STRIP=99 "$1/service" "${2:-service}"
	await "${2:-service}" >/dev/null
}

# finish PID: let it exit, so that its runtime writes the profile.
finish() { kill "$1" && wait "$1"; }

# profile_text VERSION FILE...: all that llvm-profdata makes of them.
profile_text() { "llvm-profdata-$1" merge --text -o - "${@:2}"; }

# same_profile VERSION FILE OTHER_FILE...
same_profile() {
	profile_text "$1" "$2" >harvested.txt
	profile_text "$1" "${@:3}" >expected.txt
	grep -q '^handle$' expected.txt
	diff expected.txt harvested.txt
}

# calls FUNCTION FILE [VERSION]: its first counter, as llvm-profdata reads it.
calls() {
	profile_text "${3:-19}" "$2" | grep -v '^#' |
		awk -v name="$1" '$0 == name || $0 ~ "[:;]" name "$" { at = NR + 3 } NR == at { print; exit }'
}

# gcov_calls FUNCTION FOLDER BUILD_FOLDER [GCOV]: how often it was called, as gcov reads it.
gcov_calls() {
	cp "$3"/*.gcno "$2"
	"${4:-gcov}" --json-format --stdout "$2"/*.gcda |
		jq --arg name "$1" '.files[].functions[] | select(.name == $name).execution_count'
}

# split_symbols FOLDER TO [CROSS_PREFIX]: stripped copies in TO, and their debug files in TO.debug.
split_symbols() {
	local file
	mkdir -p "$2" "$2.debug"
	for file in service libcounted.so; do
		"${3:-}strip" -o "$2/$file" "$1/$file"
		"${3:-}objcopy" --only-keep-debug "$1/$file" "$2.debug/$file.debug"
	done
}

# counted_lua KIND: the path of an instrumented interpreter.
counted_lua() {
	case $1 in
	clang) lua counted clang-19 -O2 -fprofile-generate "$COUNTED/exit_on_term.c" ;;
	coverage) lua counted clang-19 -fprofile-instr-generate -fcoverage-mapping "$COUNTED/exit_on_term.c" ;;
	gcc) lua counted gcc -O2 -fprofile-generate -ftest-coverage "$COUNTED/exit_on_term.c" ;;
	esac
}

# The Lua code that does one round of work, says so, and then waits on its input.
LUA_ROUND="arg = {1, 1}; dofile('$WORKLOADS/mix.lua'); io.stdout:flush(); io.read()"

# is_idle PID OUTPUT_FILE: it has printed its result, and sleeps.
is_idle() { [ -s "$2" ] && grep -q 'S (sleeping)' "/proc/$1/status"; }

with_endless_input() {
	mkfifo silence
	exec "$@" <>silence
}

# arm_clang VERSION: the words that cross-compile with that clang and its armhf profile runtime.
arm_clang() {
	local resources
	resources=$(armhf_root clang-rt libclang-rt-14-dev libclang-rt-19-dev)/usr/lib/llvm-$1/lib/clang
	echo "clang-$1 --target=arm-linux-gnueabihf -mcpu=cortex-a9 -mthumb -Wno-unused-command-line-argument" \
		"-resource-dir $(find "$resources" -mindepth 1 -maxdepth 1 -type d)" \
		"-isystem $("clang-$1" -print-resource-dir)/include"
}

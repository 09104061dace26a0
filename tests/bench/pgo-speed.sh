#!/bin/bash
# The run time of each program with a sample profile and with an instrumented one, against plain -O2.
# docs/compiler-profiles.md explains the columns. Usage: pgo-speed.sh [ROUNDS [PROGRAM...]]
# Each timed run starts with the words in $CAROM_BENCH_RUNNER, such as "taskset -c 1".
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/bench/pgo/programs.sh
. "$(dirname "$0")/pgo/programs.sh"

rounds=${1:-31}
programs=("${@:2}")
[ $# -gt 1 ] || programs=(lua bzip2 sqlite)
read -ra runner <<<"${CAROM_BENCH_RUNNER:-}"

need_packages clang-19 llvm-19 libclang-rt-19-dev gcc-12
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

# record_into_folder PROGRAM BINARY
record_into_folder() { record_training store "$@"; }

# build_sampled PROGRAM PROFILE_OPTION CC FLAGS...: print the path of a build with a sample profile.
build_sampled() {
	local plain recording folder
	plain=$(build "$1" "${@:3}")
	recording=$(cached "pgo-recording-$1" "$plain" record_into_folder "$1" "$plain")
	"$CAROM" pgo "$recording/store" --binary "$plain" -o profile 2>/dev/null
	# Otherwise GCC 12 crashes in its vectoriser.
	[ "$1$2" != bzip2-fauto-profile ] || set -- "$@" -fvect-cost-model=very-cheap
	folder=$(cached "pgo-sampled-$1" "${*:3} $(sha256sum profile)" compile "$1" "${@:3}" "$2=$PWD/profile")
	echo "$folder/program"
}

# time_all PROGRAM: each round runs every build once, in random order.
time_all() {
	local round name TIMEFORMAT=%3U
	input "$1" other
	for round in $(seq "$rounds"); do
		for name in $(shuf -e "$1"-*); do
			printf '%s %s ' "$round" "${name#*-}"
			{ time "${runner[@]}" "./$name" "${INPUT[@]}" >"output-$name" 2>/dev/null; } 2>&1
		done
	done
	# speedtest1 prints its times.
	[ "$1" = sqlite ] || [ "$(cat "output-$1"-* | sort -u | wc -l)" -eq 1 ] ||
		die "the builds of $1 print different results"
}

for program in "${programs[@]}"; do
	ln -s "$(build "$program" "${CLANG[@]}")" "$program-clang-plain"
	ln -s "$(build "$program" "${GCC[@]}")" "$program-gcc-plain"
	ln -s "$(build_sampled "$program" -fprofile-sample-use "${CLANG[@]}")" "$program-clang-sampled"
	ln -s "$(build_sampled "$program" -fauto-profile "${GCC[@]}")" "$program-gcc-sampled"
	ln -s "$(build_instrumented "$program" "${CLANG[@]}")" "$program-clang-instrumented"
	ln -s "$(build_instrumented "$program" "${GCC[@]}")" "$program-gcc-instrumented"
done

printf '%-14s %7s  %-24s %-24s %s\n' '' '-O2, s' 'sample profile, %' 'instrumented, %' 'share of gain'
for program in "${programs[@]}"; do
	time_all "$program" >seconds
	awk -v program="$program" -f "$BENCH/speed.awk" seconds
done

#!/bin/bash
# What each route to a profile-guided build executes in Thumb-2, on other input than was recorded.
# docs/pgo-results.md explains the columns. Usage: pgo-arm.sh [flags] [PROGRAM...]
# With "flags", it compares other flags for the rebuild. $CAROM_BENCH_ROUTES may name the routes.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/bench/pgo/arm.sh
. "$(dirname "$0")/pgo/arm.sh"
# shellcheck source=tools/build.sh
. "$TOP/tools/build.sh"

routes=(gcc-autofdo gcc-gcda clang-sampled)
if [ "${1:-}" = flags ]; then
	routes=(gcc-gcda gcc-gcda-small clang-bare clang-accurate clang-profi clang-accurate-profi)
	shift
fi
read -ra routes <<<"${CAROM_BENCH_ROUTES:-${routes[*]}}"
[ $# -gt 0 ] || set -- lua sqlite expat pugixml tinyxml2 zlib jsoncpp

need_packages clang-19 llvm-19 qemu-user jq
build_armhf
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

# route_build PROGRAM ROUTE
# shellcheck disable=SC2046,SC2086 # flags are several words
route_build() {
	local bare accurate=-fprofile-sample-accurate profi=-fsample-profile-use-profi
	bare="$(flags llvm record) -fprofile-sample-use=profile"
	case $2 in
	*-O2) plain_build "$1" "${2%%-*}" ;;
	*-instrumented) instrumented_build "$1" "${2%%-*}" ;;
	gcc-autofdo) sampled_build "$1" gcc gcc $(flags gcda record) $(flags gcc use -o profile --gcc-version 12) ;;
	gcc-gcda) sampled_build "$1" gcc gcda $(flags gcda use) -g0 ;;
	gcc-gcda-small) sampled_build "$1" gcc gcda $(flags gcda use) -g0 -fno-profile-partial-training ;;
	clang-sampled) sampled_build "$1" clang llvm $(flags llvm use -o profile) ;;
	clang-bare) sampled_build "$1" clang llvm $bare ;;
	clang-accurate) sampled_build "$1" clang llvm $bare $accurate ;;
	clang-profi) sampled_build "$1" clang llvm $bare $profi ;;
	clang-accurate-profi) sampled_build "$1" clang llvm $bare $accurate $profi ;;
	*) die "no route '$2'" ;;
	esac
}

text_size() { arm-linux-gnueabihf-size -A "$1" | awk '$1 == ".text" { print $2 }'; }

# speedtest1 prints its times.
result_of() { sed -E 's/ +[0-9.]+s$//' "$(counted "$1" "$2" other)/output" | sha256sum; }

# measure PROGRAM ROUTE: a line for arm.awk. The size leaves out the libraries, which have no debug data.
measure() {
	local binary plain own
	binary=$(route_build "$1" "$2")
	plain=$(plain_build "$1" "${2%%-*}")
	own=$(llvm-dwarfdump-19 --statistics "$plain" | jq '."#bytes within functions"')
	[ "$(result_of "$binary" "$1")" = "$(result_of "$plain" "$1")" ] || die "$1 prints another result by $2"
	echo "$1 $2 $(cat "$(counted "$binary" "$1" other)/count")" \
		$((own + $(text_size "$binary") - $(text_size "$plain")))
}

for program; do
	for compiler in gcc clang; do
		[[ ${routes[*]} == *$compiler-* ]] || continue
		for route in "$compiler"-{O2,instrumented} "${routes[@]}"; do
			[[ $route != "$compiler"-* ]] || measure "$program" "$route"
		done
	done
done | awk -f "$BENCH/arm.awk"

#!/bin/bash
# Whether each compiler applies a profile of its own build: the share that it gives to the common
# side of a 90/10 branch. Usage: pgo-compilers.sh [COMPILER...]; by default, all that Debian has.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/bench/pgo/programs.sh
. "$(dirname "$0")/pgo/programs.sh"
# shellcheck source=tests/cli/pgo.bash
. "$TOP/tests/cli/pgo.bash"

carom() { "$CAROM" "$@"; }

if [ $# -eq 0 ]; then
	set -- clang-{13,14,15,16,19,22} gcc-{11,12}
	need_packages "$@" g++-{11,12}
fi
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

# check_gcda GCC: how far the lines of traps.cpp are from their counts, by .gcda files of exact samples.
check_gcda() {
	local folder=${1%gcc*} suffix=${1##*gcc} step worst
	rm -rf record notes use
	for step in record notes; do
		gcda_build $step "${folder}g++$suffix" -no-pie "$PGO_PROGRAMS/traps.cpp"
	done
	record_exactly exact record/program 10000
	carom pgo exact --binary record/program --notes notes -o use 2>said || die "$(cat said)"
	gcda_build use "${folder}g++$suffix" -no-pie "$PGO_PROGRAMS/traps.cpp"
	worst=$(gcda_errors "${folder}gcov$suffix" | tr -d - | sort -k2n | awk 'END { print $2 }')
	printf '%-17s %5d%% off at worst, by .gcda files\n' '' "$worst"
	[ "$worst" -le 10 ] || die "$1 got wrong counts"
}

BATS_FILE_TMPDIR=$work need_test_tools
for compiler; do
	flags=(-O2 -g)
	[[ $compiler != *clang* ]] || flags+=(-fdebug-info-for-profiling)
	"$compiler" "${flags[@]}" "$BRANCH" -o program
	record store 0.5 ./program 0.1 2>/dev/null
	carom pgo store --binary program -o profile 2>/dev/null
	if [[ $compiler == *clang* ]]; then
		share=$(clang_common_share "$compiler" profile)
	else
		share=$(gcc_common_share "$compiler" profile)
	fi
	printf '%-8s %-8s %5.1f%%\n' "$(grep -oE 'clang|gcc' <<<"${compiler##*/}")" \
		"$("$compiler" --version | grep -om1 '[0-9]*\.[0-9]*\.[0-9]*' | tail -1)" "$share"
	awk "BEGIN { exit !($share > 75 && $share < 99) }" || die "$compiler did not apply the profile"
	[[ $compiler == *clang* || $("$compiler" -dumpversion | cut -d. -f1) -lt 11 ]] || check_gcda "$compiler"
done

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
	need_packages "$@"
fi
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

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
done

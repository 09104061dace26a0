#!/bin/bash
# Whether a harvest equals what each compiler's own runtime writes at exit.
# Usage: counters-compilers.sh [COMPILER...]; by default, all that Debian has.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/helpers.bash
. "$(dirname "$0")/../helpers.bash"
# shellcheck source=tests/counters.bash
. "$TOP/tests/counters.bash"

if [ $# -eq 0 ]; then
	set -- clang-{13,14,15,16,19,22} gcc-{11,12}
	need_packages "$@" llvm-{13,14,15,16,19,22} libclang-rt-{14,16,19,22}-dev
fi
work=$(mktemp -d)
pid=
trap '[ -z "$pid" ] || kill -9 "$pid"; rm -r "$work"' EXIT
cd "$work"

# harvest FORMAT...: ./service's counters, to out.FORMAT by Carom and to ./own by its runtime.
harvest() {
	local format
	rm -rf own out.*
	pipes service
	LLVM_PROFILE_FILE=own/%m.profraw GCOV_PREFIX=own GCOV_PREFIX_STRIP=99 ./service &
	pid=$!
	await service >/dev/null
	ask service work 1000
	ask service threads 50
	for format; do
		carom counters --pid "$pid" "${options[@]}" --format "$format" -o "out.$format" 2>log ||
			die "$(cat log)"
	done
	finish "$pid"
	pid=
}

compare_clang() {
	local profdata format
	profdata=$(dirname "$(realpath "$(command -v "$1")")")/llvm-profdata
	harvest profraw text
	"$profdata" merge --text own/* -o expected
	grep -q '^handle$' expected
	for format in profraw text; do "$profdata" merge --text "out.$format" -o - | diff expected -; done
}

compare_gcc() {
	harvest gcda
	diff -r own out.gcda
}

for compiler; do
	family=$(grep -oE 'clang|gcc' <<<"${compiler##*/}")
	version=$("$compiler" --version | grep -om1 '[0-9]*\.[0-9]*\.[0-9]*' | tail -1)
	# Each kind follows the first release that has it in both formats.
	if [ "$family" = clang ]; then
		kinds=('0 -fprofile-generate' '0 -fprofile-instr-generate -fcoverage-mapping'
			'18 -fprofile-generate -mllvm -pgo-block-coverage'
			'18 -fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc')
	else
		kinds=('0 -fprofile-generate' '0 --coverage' '14 --coverage -fcondition-coverage'
			'15 --coverage -fpath-coverage')
	fi
	for kind in "${kinds[@]}"; do
		read -ra words <<<"$kind"
		[ "${version%%.*}" -ge "${words[0]}" ] || continue
		# Such a program takes its version from its library, so it has none to read.
		options=()
		[[ "$family $version $kind" != 'clang 13.'*instr-generate* ]] || options=(--raw-version 7:frontend)
		compile_service "$compiler" "${words[@]:1}" -w
		"compare_$family" "$compiler"
		printf '%-6s %-8s equal with %s\n' "$family" "$version" "${words[*]:1}"
	done
done

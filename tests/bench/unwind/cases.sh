#!/bin/bash
# Checks the stack of cases/program.c, stripped, for both compilers and several sets of flags.
set -euo pipefail
# shellcheck source=tools/common.sh
. "$(dirname "$0")/../../../tools/common.sh"
# shellcheck source=tools/debian.sh
. "$TOP/tools/debian.sh"
# shellcheck source=tests/bench/unwind/snapshots.sh
. "$TOP/tests/bench/unwind/snapshots.sh"

unset DEBUGINFOD_URLS
need_packages gcc g++-arm-linux-gnueabihf clang-19 qemu-user libdw-dev
SNAPSHOT_COUNT=40
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
build_host_tool names

expected="^_start;.*;main;in_arm;in_thumb;in_arm_again;call_back;enter_cpp;(descend;){30}repeat;leaf$"

# check FLAGS CC...
check() {
	local file flags cases=$BENCH/cases
	read -ra flags <<<"$1 -g -fPIC"
	"${@:2}" "${flags[@]}" -fno-unwind-tables -shared "$cases/plain.c" -o plain.so
	"${@:2}" "${flags[@]}" -shared "$cases/guarded.cpp" -static-libgcc -l:libsupc++.a -o guarded.so
	"${@:2}" "${flags[@]}" "$cases/program.c" ./plain.so ./guarded.so -o program
	for file in plain.so guarded.so program; do
		cp $file $file.debug
		arm-linux-gnueabihf-strip $file
	done
	capture arm
	./names | grep ';leaf$' >stacks || die "${*:2} $1: no sample is in leaf()"
	if grep -Ev "$expected" stacks >&2; then die "${*:2} $1: wrong stacks"; fi
	echo "$2 $1: $(wc -l <stacks) stacks, all right"
}

for flags in '-O2 -mthumb' '-O2 -mthumb -funwind-tables' '-Os -marm -fno-omit-frame-pointer' \
	'-O0 -mthumb'; do
	check "$flags" arm-linux-gnueabihf-gcc
	check "$flags" clang-19 --target=arm-linux-gnueabihf
done

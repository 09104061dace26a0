#!/bin/bash
# Prints the unwinder's accuracy and cost; docs/call-stacks.md explains the columns.
# The first run builds ten programs and takes snapshots of them, which needs about five minutes.
set -euo pipefail
# shellcheck source=tools/common.sh
. "$(dirname "$0")/../../tools/common.sh"
# shellcheck source=tools/debian.sh
. "$TOP/tools/debian.sh"
# shellcheck source=tests/bench/unwind/snapshots.sh
. "$TOP/tests/bench/unwind/snapshots.sh"

unset DEBUGINFOD_URLS
need_packages gcc gcc-arm-linux-gnueabihf libc6-dev-armhf-cross gcc-aarch64-linux-gnu \
	libc6-dev-arm64-cross clang-19 qemu-user libdw-dev
root=$(arm_root)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

# accuracy NAME FOLDER stripped|debug
accuracy() {
	printf '%-26s' "$1"
	(cd "$2" && "$work/accuracy" "$root" "$3")
}

accuracy_heading() {
	printf '\n%-26s %7s %6s %10s %10s %10s %10s\n' "$1" samples frames 'at entry' reference \
		equal false
}

# cost NAME FOLDER
cost() {
	(cd "$2" && qemu-arm -L "$root" -plugin "$work/count.so" "$work/cost") |
		awk -v name="$1" '{ printf "%-26s %7d %6.1f %10d %10d %10d\n", name, $5, $6,
			$2 / ($5 / 2), $3 / ($5 / 2), $4 / $5 }'
}

names=()
folders=()
for compiler in gcc clang; do
	cc=(arm-linux-gnueabihf-gcc)
	[ $compiler = gcc ] || cc=(clang-19 --target=arm-linux-gnueabihf)
	for mode in -mthumb -marm; do
		for level in -O2 -Os; do
			names+=("Lua, $compiler $mode $level")
			folders+=("$(lua_snapshots arm "${cc[@]}" $mode $level)")
		done
	done
done
busybox=$(busybox_snapshots)
aarch64=$(lua_snapshots aarch64 aarch64-linux-gnu-gcc -O2)
build_host_tool accuracy
build_arm_tool cost
gcc -O2 -shared -fPIC "$BENCH/count_plugin.c" -o count.so

accuracy_heading 'Stripped files only'
for i in "${!names[@]}"; do accuracy "${names[i]}" "${folders[i]}" stripped; done
accuracy "Debian's busybox awk" "$busybox" stripped
accuracy 'Lua, AArch64 gcc -O2' "$aarch64" stripped

accuracy_heading 'With debug files'
for i in "${!names[@]}"; do accuracy "${names[i]}" "${folders[i]}" debug; done

printf '\n%-26s %7s %6s %10s %10s %10s\n' 'ARM instructions a stack' samples frames cold unseen warm
for i in "${!names[@]}"; do cost "${names[i]}" "${folders[i]}"; done

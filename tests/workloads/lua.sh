#!/bin/bash
# Builds the Lua 5.4 interpreter from Debian's source. No optimisation is implied.
# Usage: lua.sh OUTPUT CC FLAGS...
set -euo pipefail
# shellcheck source=tools/common.sh
. "$(dirname "$0")/../../tools/common.sh"
# shellcheck source=tools/debian.sh
. "$TOP/tools/debian.sh"

[ $# -ge 2 ] || die "usage: lua.sh OUTPUT CC FLAGS..."
output=$1
shift
source=$(debian_source lua5.4)/src

files=()
for file in "$source"/*.c; do
	[ "${file##*/}" = luac.c ] || files+=("$file")
done

# Debian's patches include a header that only its packaging generates.
headers=$(mktemp -d)
trap 'rm -r "$headers"' EXIT
echo '#define DEB_HOST_MULTIARCH "any"' >"$headers/lua5.4-deb-multiarch.h"

# Fixed seeds make every run do the same work.
"$@" -I"$headers" -DLUA_USE_POSIX '-Dluai_makeseed(L)=1' '-Dl_randomizePivot()=1' \
	"${files[@]}" -lm -o "$output"

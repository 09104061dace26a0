#!/bin/bash
# Runs fuzz targets with the sanitizers. Each keeps its corpus, and any input that fails, in the cache.
# Usage: run.sh [SECONDS [TARGET...]]      for example: run.sh 60 exidx table
set -euo pipefail
# shellcheck source=tools/common.sh
. "$(dirname "$0")/../../tools/common.sh"

unset DEBUGINFOD_URLS
need_packages clang-14 libclang-rt-14-dev libdw-dev
seconds=${1:-60}
targets=("${@:2}")
if [ ${#targets[@]} -eq 0 ]; then
	for file in "$TOP"/tests/fuzz/fuzz_*.c; do
		file=${file##*/fuzz_}
		targets+=("${file%.c}")
	done
fi

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
cc=(clang-14 -O1 -g '-fsanitize=fuzzer,address,undefined' -fno-sanitize-recover=all
	-D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DHAVE_CFI_UNWINDER -I"$TOP/lib")
"${cc[@]}" -c "$TOP"/lib/base/{buffer,error,reader,vec}.c "$TOP"/lib/elf/elf_file.c "$TOP"/lib/unwind/*.c

for target in "${targets[@]}"; do
	folder=$CACHE/fuzz/$target
	mkdir -p "$folder/corpus"
	"${cc[@]}" "$TOP/tests/fuzz/fuzz_$target.c" ./*.o -ldw -lelf -o fuzzer
	./fuzzer -max_total_time="$seconds" -timeout=5 -max_len=512 -len_control=0 \
		-artifact_prefix="$folder/" "$folder/corpus" >"$folder/log" 2>&1 || {
		tail -n 40 "$folder/log" >&2
		die "$target failed; see $folder"
	}
	echo "$target: $(grep -a DONE "$folder/log")"
done

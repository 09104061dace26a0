# shellcheck shell=bash
# Exact execution counts, and their sample profile. Carom has no part in either.

# shellcheck source=tests/bench/pgo/programs.sh
. "$(dirname "${BASH_SOURCE[0]}")/programs.sh"

# callgrind_counts BINARY ARGUMENT...: a line "ADDRESS COUNT" for each instruction that ran.
callgrind_counts() {
	# valgrind 3.19 cannot read clang's DWARF 5.
	strip -g "$1" -o plain
	valgrind -q --tool=callgrind --dump-instr=yes --dump-line=no --compress-pos=no \
		--compress-strings=no --skip-plt=no --callgrind-out-file=callgrind.out ./plain "${@:2}" >/dev/null
	awk '/^ob=/ { is_ours = /\/plain$/ }
		/^calls=/ { getline; next }
		/^0x/ && is_ours { count[$1] += $2 }
		END { for (address in count) printf "%s %.0f\n", address, count[address] }' callgrind.out
}

# emulator_counts BINARY ARGUMENT...: the same for a static armhf program.
emulator_counts() {
	gcc -O2 -shared -fPIC "$BENCH/count_plugin.c" -o count.so
	{ qemu-arm -plugin ./count.so "$@" >/dev/null; } 2>&1
}

# exact_profile BINARY COUNTS
exact_profile() {
	cut -d' ' -f1 "$2" | llvm-symbolizer-19 --obj="$1" --no-demangle --output-style=JSON |
		jq -r '[.Symbol | reverse[] | .FunctionName, .Line, .StartLine, .Discriminator] | @tsv' |
		paste "$2" - | awk -f "$BENCH/exact.awk" |
		llvm-profdata-19 merge --sample --text - -o -
}

# similarity PROFILE PROFILE: in percent.
similarity() {
	llvm-profdata-19 overlap --sample "$1" "$2" | sed -n 's/.*Whole program profile similarity: \(.*\)%/\1/p'
}

count_training() {
	input "$1" training
	"$2" "$3" "${INPUT[@]}" >counts
	exact_profile "$3" counts >exact.prof
}

# exact PROGRAM COUNTING_FUNCTION BINARY: print the path of the training run's exact profile.
exact() {
	local folder
	folder=$(cached "pgo-exact-$1" "$2 $(cat "$3" "$BENCH/exact.awk" | sha256sum)" count_training "$@") &&
		echo "$folder/exact.prof"
}

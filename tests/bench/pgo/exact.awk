# From lines "ADDRESS COUNT {FUNCTION LINE FIRST_LINE DISCRIMINATOR}...", outermost function first,
# to one small LLVM text profile for each source position, for llvm-profdata to merge. As in
# llvm-profgen, a position has the count of its hottest instruction, times the duplication factor.

# Takes the next field off `packed`, in the encoding of llvm/Support/Discriminator.h.
function take(  bits, is_long) {
	bits = int(packed / 2)
	if (packed % 2) {
		packed = bits
		return 0
	}
	is_long = int(bits / 32) % 2
	packed = int(packed / (is_long ? 16384 : 128))
	return bits % 32 + (is_long ? int(bits / 64) % 128 * 32 : 0)
}

NF >= 6 {
	path = ""
	for (i = 3; i < NF; i += 4) {
		packed = $(i + 3)
		path = path " " $i " " (($(i + 1) - $(i + 2)) % 65536 + 65536) % 65536 "." take()
	}
	copies = take()
	count = $2 * (copies ? copies : 1)
	if (count > highest[path])
		highest[path] = count
}

END {
	for (path in highest) {
		parts = split(path, part, " ")
		# The symbol of a copy, such as "f.specialized.1", is not the name that a compiler looks up.
		sub(/\..*/, "", part[1])
		printf "%s:%.0f:0\n", part[1], highest[path]
		for (i = 2; i <= parts; i += 2)
			printf "%" i / 2 "s%s: %s%.0f\n", "", part[i], i < parts ? part[i + 1] ":" : "", highest[path]
	}
}

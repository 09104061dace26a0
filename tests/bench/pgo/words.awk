# A workload for mawk: counts and rewrites the words of a text.
{
	for (i = 1; i <= NF; i++) {
		word = tolower($i)
		gsub(/[^a-z0-9_]+/, "", word)
		if (word ~ /^[a-z]+_?[a-z]*$/)
			seen[word]++
		letters += length(word) * sqrt(i)
	}
	pieces += split($0, piece, /[(),;]/)
	last = sprintf("%s:%d", substr($0, 1, 10), NR)
}
END {
	for (word in seen)
		repeated += seen[word] > 1
	print repeated, pieces, int(letters)
}

# An endless mixed load for busybox awk: calls, strings, regular expressions and arithmetic.
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) }

BEGIN {
	for (i = 0; ; i++) {
		line = sprintf("key%d value%x %.3f", i % 997, i, i / 7)
		gsub(/[0-9]+/, "<&>", line)
		split(line, fields, " ")
		seen[fields[1]] += length(toupper(fields[2])) + fib(6)
	}
}

# From lines "ROUND COMPILER-BUILD SECONDS": the median change against the plain build of the same
# round, with the 95% confidence interval that the sign test gives.

function sort(values, count,  i, j, value) {
	for (i = 2; i <= count; i++) {
		value = values[i]
		for (j = i; j > 1 && values[j - 1] > value; j--)
			values[j] = values[j - 1]
		values[j] = value
	}
}

function median(values) { return (values[int((rounds + 1) / 2)] + values[int(rounds / 2) + 1]) / 2 }

# The rank of the interval's ends: a fair coin gives fewer heads at most 2.5% of the time.
function outer_rank(  rank, chance, sum) {
	sum = chance = 0.5 ^ rounds
	for (rank = 0; sum <= 0.025; sum += chance *= (rounds - rank + 1) / rank)
		rank++
	return rank ? rank : 1
}

# Sets `middle` and `high`.
function change(compiler, build,  round, changes) {
	for (round = 1; round <= rounds; round++)
		changes[round] = 100 * (seconds[round, compiler "-" build] / seconds[round, compiler "-plain"] - 1)
	sort(changes, rounds)
	middle = median(changes)
	high = changes[rounds + 1 - outer_rank()]
	return sprintf("%+.1f [%+.1f, %+.1f]", middle, changes[outer_rank()], high)
}

function print_row(compiler,  round, plain, sampled, gain, instrumented) {
	for (round = 1; round <= rounds; round++)
		plain[round] = seconds[round, compiler "-plain"]
	sort(plain, rounds)
	sampled = change(compiler, "sampled")
	gain = middle
	instrumented = change(compiler, "instrumented")
	printf "%-14s %7.3f  %-24s %-24s %s\n", program ", " compiler, median(plain), sampled, instrumented,
		high < 0 ? sprintf("%.0f%%", 100 * gain / middle) : "no gain"
}

{ seconds[rounds = $1, $2] = $3 }

END {
	print_row("clang")
	print_row("gcc")
}

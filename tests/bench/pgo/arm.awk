# From lines "PROGRAM ROUTE INSTRUCTIONS TAKEN_BRANCHES BYTES". Of each program and compiler, -O2 comes
# first and the instrumented build second.

function change(now, before) { return 100 * (now - before) / before }

function median(list,  values, count, i, j, swap) {
	count = split(list, values, " ")
	for (i = 2; i <= count; i++)
		for (j = i; j > 1 && values[j] + 0 < values[j - 1] + 0; j--) {
			swap = values[j]
			values[j] = values[j - 1]
			values[j - 1] = swap
		}
	return (values[int((count + 1) / 2)] + values[int(count / 2) + 1]) / 2
}

BEGIN { printf "%-9s %-21s %19s %19s %17s %6s\n", "", "", "instructions", "taken branches", "code bytes", "share" }

$2 ~ /-O2$/ {
	instructions = $3
	taken = $4
	bytes = $5
	printf "%-9s %-21s %11d %19d %17d\n", $1, $2, $3, $4, $5
	next
}

{
	if ($2 ~ /-instrumented$/)
		gain = taken - $4
	if (!($2 in sizes))
		routes[++route_count] = $2
	executed[$2] = executed[$2] " " change($3, instructions)
	branches[$2] = branches[$2] " " change($4, taken)
	sizes[$2] = sizes[$2] " " change($5, bytes)
	share = "-"
	if (gain > 0) {
		share = sprintf("%.0f%%", 100 * (taken - $4) / gain)
		shares[$2] = shares[$2] " " 100 * (taken - $4) / gain
	}
	printf "%-9s %-21s %11d %+6.1f%% %11d %+6.1f%% %9d %+6.1f%% %6s\n", $1, $2, $3, change($3, instructions),
		$4, change($4, taken), $5, change($5, bytes), share
	fflush()
}

END {
	for (i = 1; i <= route_count; i++)
		printf "%-9s %-21s %+18.1f%% %+18.1f%% %+16.1f%% %5.0f%%\n", "median", routes[i],
			median(executed[routes[i]]), median(branches[routes[i]]), median(sizes[routes[i]]),
			median(shares[routes[i]])
}

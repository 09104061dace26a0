# From the lines of guest/*-scenarios, each prefixed with mode=MODE, print Markdown tables
# of the worst core's figures. Exit 1 if a threshold is missed.

BEGIN {
	LEAST_PERCENT_DELIVERED = 99.5
	MOST_P99_SKID = 3000
	MOST_PERCENT_AWAKE = 0.5
}

function max(a, b) { return a > b ? a : b }

function miss(row, what) { misses = misses "MISSED: " row ": " what "\n" }

function add_working_core(row,    percent) {
	percent = core["expected"] ? 100 * core["samples"] / core["expected"] : 0
	if (!(row in delivered) || percent < delivered[row])
		delivered[row] = percent
	p50[row] = max(p50[row], core["p50"])
	p99[row] = max(p99[row], core["p99"])
	samples[row] += core["samples"]
	overhead[row] += core["cycles"] - core["work"]
}

function check(row,    follow, irqs_off, bursty) {
	follow = row ~ /(follow|module)$/
	irqs_off = row ~ /irqs-off/
	bursty = row ~ /^bursty/
	# With interrupts off, only follow promises anything, and only for a steady load.
	if ((!irqs_off || (follow && !bursty)) && delivered[row] < LEAST_PERCENT_DELIVERED)
		miss(row, "under " LEAST_PERCENT_DELIVERED "% of the samples")
	if (follow && !irqs_off && !bursty && p99[row] > MOST_P99_SKID)
		miss(row, "p99 skid over " MOST_P99_SKID " cycles")
	if (follow && (row in awake) && awake[row] >= MOST_PERCENT_AWAKE)
		miss(row, "an idle core is awake for " MOST_PERCENT_AWAKE "% of the time or more")
}

function print_row(row) {
	printf "| %s | %.1f%% | %d | %d | %s | %s |\n", row, delivered[row], p50[row], p99[row],
		(row ~ /^bursty/ || !samples[row]) ? "" : int(overhead[row] / samples[row]),
		(row in awake) ? sprintf("%.2f%%", awake[row]) : ""
}

{
	for (i = 1; i <= NF; i++) {
		split($i, pair, "=")
		core[pair[1]] = pair[2]
	}
}

$2 ~ /^disturbance=/ {
	row = core["disturbance"] " | " core["mode"]
	disturbances = disturbances "| " row " | " core["count"] " |\n"
	if (core["most"] != "any" && core["count"] > core["most"])
		miss(row, "more than " core["most"])
	next
}

{
	if (!seen["scenario", core["scenario"]]++)
		scenarios[++scenario_count] = core["scenario"]
	if (!seen["mode", core["mode"]]++)
		modes[++mode_count] = core["mode"]
	row = core["scenario"] " | " core["mode"]
	if (core["work"])
		add_working_core(row)
	else if (core["role"] == "idle")
		awake[row] = max(awake[row], 100 * core["cycles"] / core["ns"])
}

END {
	print "| Load | Mode | Samples | Skid p50 | Skid p99 | Cycles a sample | Idle core awake |"
	print "|---|---|--:|--:|--:|--:|--:|"
	for (s = 1; s <= scenario_count; s++)
		for (m = 1; m <= mode_count; m++) {
			print_row(scenarios[s] " | " modes[m])
			check(scenarios[s] " | " modes[m])
		}
	printf "\n| Disturbance | Mode | Count |\n|---|---|--:|\n%s", disturbances
	if (!scenario_count || !disturbances)
		miss("all", "no measurements")
	printf "%s", misses
	exit misses != ""
}

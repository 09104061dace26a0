/* The CPU's clock and temperature, from sysfs. */
#pragma once

#include "profile/vitals.h"

#define MAX_CLOCK_STATES 32
#define MAX_THERMAL_ZONES 4

/* The time that the CPU has spent at each clock. */
struct clock_states {
	size_t count;
	uint64_t kilohertz[MAX_CLOCK_STATES], ticks[MAX_CLOCK_STATES];
};

/* Zero it, then set `root`, which is "" outside tests. */
struct sensors {
	const char *root;
	int64_t search_due;
	bool has_cpufreq;
	struct clock_states states; /* at the last reading; none without CONFIG_CPU_FREQ_STAT */
	size_t zone_count;
	unsigned zones[MAX_THERMAL_ZONES];
};

/* Sets the frequency since the last call and the temperature now, as far as there are sensors. */
void sensors_read(struct sensors *sensors, int64_t now, struct vitals *vitals);

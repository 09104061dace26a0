/*
 * How fast a core runs while it is busy. Under frequency scaling a fixed number of cycles is no
 * fixed time. The clock is measured, as cpufreq's own figure says nothing of the second just past.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Totals since any one moment. */
struct clock_reading {
	uint64_t cycles;
	int64_t busy;
	uint64_t time_off_counter; /* in which another profiler had the counter */
};

struct core_clock {
	bool is_marked;
	struct clock_reading mark;
	double share; /* of the top frequency; the caller starts it at 1 */
};

/*
 * `resolution` is that of the busy time. Returns what has passed since the mark, and sets the mark
 * anew, or returns zeros if that is too little to tell the clock by.
 */
struct clock_reading core_clock_advance(struct core_clock *clock, struct clock_reading now,
					int64_t resolution);
/* Sets `share` from what core_clock_advance() returned. False if it is as it was. */
bool core_clock_adjust(struct core_clock *clock, struct clock_reading passed, int64_t resolution,
		       uint64_t top_frequency);

/*
 * Keeps the daemon's own CPU time within a share of the machine's. Time not used is saved up for a
 * minute, so that one roll-up does not lower the rate.
 */
#pragma once

#include "base/util.h"

/* A zeroed one starts with nothing saved. */
struct budget {
	double saved; /* nanoseconds; negative when overdrawn */
	double recent_percent;
	unsigned halvings; /* of the rate */
};

struct budget_window {
	int64_t length;
	int64_t used; /* CPU time */
	int cores;
};

/* `percent` is 0 for no limit. Returns what to divide the rate by, which is at most `rate`. */
unsigned budget_update(struct budget *budget, double percent, uint64_t rate,
		       struct budget_window window);

/*
 * A timer wakes a core that sleeps, so a core that has been idle is sampled less often. Each sample
 * then stands for as many as were left out, and the choice goes by the past alone. So a burst that
 * follows is counted coarsely at first, but without bias.
 */
#pragma once

#include "base/util.h"

#define DOZE_SCALE 5

/* Of one CPU. A zeroed one is awake. Times are those of the samples. */
struct doze {
	bool is_on;
	int64_t changed_at, last_sample_at;
	int64_t owed; /* the time before waking that no sample stands for yet */
	int64_t window_start;
	unsigned busy_samples; /* in the window */
};

static inline unsigned doze_scale(const struct doze *doze)
{
	return doze->is_on ? DOZE_SCALE : 1;
}

/* How many samples this one stands for. `period` is the one of a core that is awake. */
unsigned doze_take_sample(struct doze *doze, int64_t time, bool is_busy, int64_t period);
/* The same for a spare sample, which stands for `count` of the main event. */
unsigned doze_take_spare(struct doze *doze, int64_t time, bool is_busy, unsigned count);
/*
 * True if doze_scale() has changed. The caller then starts a new period at once. The samples up to
 * `read_until` have been taken, which is long before `now` if the caller was kept from running.
 */
bool doze_decide(struct doze *doze, int64_t read_until, int64_t now, int64_t period);

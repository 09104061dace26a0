#include "sampler/core_clock.h"

#include "base/clock.h"
#include "base/vec.h"

/* So that the busy time is right to a tenth. */
#define MIN_BUSY_STEPS 20
/* A new period throws away half a sample, so it must be worth that. */
#define MIN_CHANGE 0.02
/* Below any governor's range. A throttled counter looks slow, and must not shorten its period for
 * ever. */
#define MIN_SHARE 0.125

struct clock_reading core_clock_advance(struct core_clock *clock, struct clock_reading now,
					int64_t resolution)
{
	struct clock_reading passed = { .cycles = now.cycles - clock->mark.cycles,
					.busy = now.busy - clock->mark.busy };
	bool is_whole = clock->is_marked && now.time_off_counter == clock->mark.time_off_counter;

	if (is_whole && passed.busy < MIN_BUSY_STEPS * resolution)
		return (struct clock_reading){ 0 };
	clock->mark = now;
	clock->is_marked = true;
	return is_whole ? passed : (struct clock_reading){ 0 };
}

bool core_clock_adjust(struct core_clock *clock, struct clock_reading passed, int64_t resolution,
		       uint64_t top_frequency)
{
	if (passed.busy <= 0)
		return false;

	double frequency = (double)passed.cycles * SECOND / (double)passed.busy;
	double share = MIN(MAX(frequency / (double)top_frequency, MIN_SHARE), 1.0);
	double doubt = MAX(MIN_CHANGE, 2.0 * (double)resolution / (double)passed.busy);

	if (share > clock->share * (1 - doubt) && share < clock->share * (1 + doubt))
		return false;
	clock->share = share;
	return true;
}

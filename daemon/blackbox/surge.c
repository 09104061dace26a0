#include "blackbox/surge.h"

#include "base/clock.h"

/* One runaway thread is enough. */
#define RISE_IN_CORES 0.75
/* Shorter bursts are the starts of programs. */
#define MIN_SECONDS_HIGH 2
#define SECONDS_OF_MEMORY 20

bool surge_has_begun(struct surge *surge, uint64_t busy, int64_t now)
{
	int64_t elapsed = now - surge->checked_at;

	if (elapsed < SECOND)
		return false;

	/* A new recorder counts from zero. */
	bool is_known = surge->checked_at && busy >= surge->busy_at_check;
	double cores = (double)(busy - surge->busy_at_check) / (double)elapsed;

	surge->checked_at = now;
	surge->busy_at_check = busy;
	if (!is_known)
		return false;
	if (!surge->has_usual)
		surge->usual = cores;
	surge->has_usual = true;
	surge->seconds_high = cores >= surge->usual + RISE_IN_CORES
				      ? surge->seconds_high + (int)(elapsed / SECOND)
				      : 0;
	/* It falls fast, so that a busy start does not hide what follows. */
	surge->usual = MIN(surge->usual + (cores - surge->usual) / SECONDS_OF_MEMORY,
			   (surge->usual + cores) / 2);
	if (surge->seconds_high < MIN_SECONDS_HIGH ||
	    (surge->began_at && now - surge->began_at < MINUTE))
		return false;
	surge->began_at = now;
	return true;
}

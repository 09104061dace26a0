/* All times are nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

static inline int64_t timespec_ns(struct timespec time)
{
	return time.tv_sec * SECOND + time.tv_nsec;
}

/* It is alone in clock.c, so that a test can link a clock of its own. */
int64_t clock_ns(clockid_t clock);

/* For a poll() timeout: rounded up, and never negative. */
static inline int milliseconds_until(int64_t deadline, int64_t now)
{
	int64_t left = deadline - now;

	return left <= 0 ? 0 : (int)(((left < HOUR ? left : HOUR) + MILLISECOND - 1) / MILLISECOND);
}

/* Each workload's header gives its right answer, and argv[1] is its duration in seconds. */
#pragma once

#include <stdlib.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))

static volatile unsigned sink __attribute__((unused));

/* n steps of a dependent multiply: the same cost wherever it is expanded. */
#define BURN(n)                                           \
	do {                                              \
		unsigned x_ = sink;                       \
		for (unsigned i_ = (n); i_ > 0; i_--) {   \
			x_ = x_ * 1664525u + 1013904223u; \
			__asm__ volatile("" : "+r"(x_));  \
		}                                         \
		sink = x_;                                \
	} while (0)

static inline double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static inline double deadline(int argc, char **argv)
{
	return now() + (argc > 1 ? atof(argv[1]) : 2);
}

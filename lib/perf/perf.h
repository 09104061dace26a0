/* perf_event_open, and what this kernel lets us do with it. */
#pragma once

#include "perf/events.h"
#include "perf/kernel.h"

struct perf_features {
	bool is_forbidden;	   /* no event opens, for want of permission */
	bool sees_kernel;	   /* events need no exclude_kernel */
	bool has_cpu_events;	   /* one event may watch all tasks of a CPU */
	bool avoids_cycle_counter; /* of 32-bit ARM: another profiler has it, or may want it */
};

/* What read() gives with PERF_READ_TIMES. The times differ while events take turns on a counter. */
struct perf_reading {
	uint64_t count, time_enabled, time_running;
};

#define PERF_READ_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* Fails, with the remedy, if no event at all can be opened. */
bool perf_probe(struct perf_features *features, struct error *error);
/* Says which sysctl or capability would allow `what`, which needs that paranoid level or less. */
void perf_explain_refusal(const char *what, int level, struct error *error);

/*
 * Disabled, on CLOCK_MONOTONIC. It excludes the kernel only where it must: a Cortex-A9 refuses
 * every exclude bit, so ":u" and ":k" are left to the caller.
 */
struct perf_event_attr perf_attr(const struct event *event, const struct perf_features *features);
/* An event that counts nothing, and opens without a PMU. */
struct perf_event_attr perf_dummy_attr(const struct perf_features *features);
/* 0 if it opens for this thread on that CPU, else the errno. No counter is started. */
int perf_try(const struct perf_event_attr *attr, int cpu);

/*
 * A second event on a CPU, at a low rate and without stacks, in a small ring of its own. Real-time
 * tasks may keep the recorder from running for a second, and the main ring holds an eighth of that.
 * These samples stand in for the ones that it had no room for, and are thrown away otherwise.
 */
#pragma once

#include "perf/records.h"
#include "perf/ring.h"
#include "sampler/plan.h"

/* One stands for so many. A prime, so that it does not keep step with round periods. */
#define SPARE_SCALE 7

/* A zeroed one is closed, and gives nothing. */
struct spare {
	struct ring ring;
	int fd;
	int64_t sample_time;   /* between the main event's samples on a busy core */
	size_t sample_size;    /* of the largest of those */
	int64_t covered_until; /* by the main ring */
	bool is_main_full;
	bool is_next;  /* see spare_choose_next() */
	bool was_used; /* since the last main sample */
	uint64_t last_weights[MAX_EVENTS];
};

/* It stays closed where the plan needs none, or the kernel has no room for it. */
void spare_open(struct spare *spare, const struct plan *plan, int cpu);
void spare_close(struct spare *spare);
void spare_stop(const struct spare *spare);
/* The main event's period, and the time that this takes on a busy core. */
void spare_set_pace(struct spare *spare, uint64_t main_period, int64_t sample_time);

/* After the main ring has been refreshed. */
void spare_refresh(struct spare *spare, const struct ring *main);
/* Replaces the main ring's next record, which may be empty, if a spare sample comes before it. */
void spare_choose_next(struct spare *spare, struct reader *next, int64_t *time);
/* Consumes that record, from whichever ring it came. */
void spare_consume(struct spare *spare, struct ring *main, struct reader record, int64_t time);
bool spare_parse(struct reader record, struct sample_record *sample);
/*
 * For MODE_WEIGHTED. Spare samples weigh what the last main one did, and so does the one after
 * them, whose counters have run on through the gap.
 */
void spare_settle_weights(struct spare *spare, uint64_t weights[MAX_EVENTS]);

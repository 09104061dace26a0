/* Groups intervals into the few slices of a flame graph's timeline. */
#pragma once

#include "cli/scan.h"
#include "flame/slice_parts.h"
#include "view/grouping.h"

#define TIMELINE_MAX_SLICES 240
#define SLICE_PROCESSES 8

struct process_weight {
	const char *name; /* it lives as long as the profile */
	uint64_t weight;
};

struct flame_slice {
	int64_t start, end; /* on the wall clock */
	int64_t recorded; /* the sum of its intervals, which overlap if there are several boards */
	char phase[SPAN_NAME_SIZE];			/* empty unless they all have the same */
	struct process_weight busiest[SLICE_PROCESSES]; /* the heaviest first */
};

/* Zero it first. */
struct timeline {
	size_t count;
	struct flame_slice slices[TIMELINE_MAX_SLICES];
};

/* Reads the input, cuts it into slices, and labels each row with its slice's number. The
 * profile is timed if all of the input is. Otherwise, but for waits, its only other labels are the
 * process and `root`. */
struct profile *timeline_read(struct timeline *timeline, struct input *input, enum grouping root,
			      struct error *error);
/* Joins each run of `width` slices into one, and finds its busiest processes. False without memory.
 */
bool timeline_finish(struct timeline *timeline, size_t width, const struct profile *profile,
		     struct reader parts);

/* Groups intervals into the few slices of a flame graph's timeline. */
#pragma once

#include "cli/scan.h"

#define TIMELINE_MAX_SLICES 240

struct flame_slice {
	int64_t start, end; /* on the wall clock */
	int64_t recorded; /* the sum of its intervals, which overlap if there are several boards */
	char phase[SPAN_NAME_SIZE]; /* empty unless they all have the same */
};

/* Zero it first. */
struct timeline {
	size_t count;
	struct flame_slice slices[TIMELINE_MAX_SLICES];
};

/* Reads the input, cuts it into slices, and labels each row with its slice's number. */
struct profile *timeline_read(struct timeline *timeline, struct input *input, struct error *error);
/* Joins each run of `width` slices into one. */
void timeline_coarsen(struct timeline *timeline, size_t width);

/* Walks the selected intervals of all the stores one by one, for views that keep time apart. */
#pragma once

#include "cli/input.h"
#include "cli/progress.h"

struct scan {
	struct input *input;
	const char *activity;
	store_visitor *visit;
	void *context;
};

/* Replaces the input's findings. A period that holds nothing is an error. */
bool scan_stores(struct scan *scan, struct error *error);
/*
 * For a visitor: the selected rows of its interval. `*profile` stays NULL if they have expired or
 * are damaged, which the findings then count.
 */
bool scan_read_interval(struct input *input, struct segment_cursor *cursor,
			struct merge_options options, struct profile **profile,
			struct error *error);
/* For a caller that found no samples: says why, and gives false. */
bool scan_fail_for_no_samples(struct input *input, struct error *error);

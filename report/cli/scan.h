/* Walks the selected intervals of all the stores one by one, for views that keep time apart. */
#pragma once

#include "cli/input.h"
#include "cli/progress.h"

struct scan {
	struct input *input;
	struct progress_parts
		stores; /* set its activity; `done` is the index of the one being read */
	bool (*visit)(void *context, struct segment_cursor *cursor, struct error *error);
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

static inline int64_t span_wall_start(const struct span *span)
{
	return span->start + span->wall_offset;
}

static inline int64_t span_wall_end(const struct span *span)
{
	return span->end + span->wall_offset;
}

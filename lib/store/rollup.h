/* Joins intervals into coarser ones. Sample totals are kept by every level that has a profile. */
#pragma once

#include "store/segment.h"

struct rollup_level {
	int64_t width;	   /* of the new intervals, on the wall clock; 0 keeps them as they are */
	size_t max_stacks; /* to keep in each; 0 drops the profile and keeps the load */
	uint32_t number;   /* a segment that has this level is finished but for its last window */
};

/* Appends the records of the replacement for `segments` to `out`. `later` more follow them. */
bool rollup_segments(const struct segment *segments, size_t count, size_t later,
		     const struct rollup_level *level, struct record_codec *codec,
		     struct buffer *out, struct error *error);

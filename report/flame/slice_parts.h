/*
 * How each row of a profile is spread over the slices of a timeline. A full store has a million
 * such parts, which take a sixth of the memory here that they do as rows.
 */
#pragma once

#include "base/reader.h"
#include "profile/profile.h"

struct slice_part {
	uint32_t row, slice;
	struct amount amount; /* without its thinning */
};

/*
 * Joins the rows that differ only in LABEL_SLICE, and appends to `parts` those of that event.
 * False when memory runs out.
 */
bool slice_parts_take(struct buffer *parts, struct profile *profile, const char *event);
/* Steps through what that appended. */
bool slice_parts_next(struct reader *parts, struct slice_part *part);

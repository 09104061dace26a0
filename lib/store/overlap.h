/*
 * Keeps what several stores hold of one recording from counting twice. Copies may differ in how far
 * they were rolled up and in the processes that they have, so they are compared by the totals that
 * both keep.
 */
#pragma once

#include "profile/span.h"

struct taken_interval {
	uint32_t store;
	int64_t start, end;
	uint32_t first_total, total_count;
	bool has_samples;
};

struct taken_total {
	uint32_t key;
	uint64_t samples;
};

/* Of one boot and recording, sorted by start. */
struct taken_list {
	VEC(struct taken_interval) intervals;
	int64_t longest;
};

/* What has been counted, where later stores cover the same time. Zero it first. */
struct overlaps {
	struct intern recordings, keys;
	VEC(struct taken_list) lists; /* by recording */
	VEC(struct taken_total) totals;
};

enum overlap_outcome {
	OVERLAP_NONE,
	OVERLAP_PART,
	OVERLAP_ALL,
	OVERLAP_NO_MEMORY,
};

void overlaps_free(struct overlaps *overlaps);
/*
 * Takes out of an interval what earlier stores have given. `*profile` may be NULL, and is replaced
 * if a part is left; the span then shrinks to the time that is new, if there is any.
 */
enum overlap_outcome overlaps_subtract(struct overlaps *overlaps, uint32_t boot, size_t store,
				       struct span *span, struct profile **profile);
/* Notes an interval for the sake of later stores. False when memory runs out. */
bool overlaps_note(struct overlaps *overlaps, uint32_t boot, size_t store, const struct span *span,
		   const struct profile *profile);

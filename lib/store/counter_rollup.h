/*
 * The part of a roll-up that deals with counters. Differences are joined into windows, as samples
 * are, and an account's total is dropped once the store holds a later one.
 */
#pragma once

#include "base/intern.h"
#include "profile/counts.h"
#include "store/segment.h"

struct counter_sum {
	struct counts counts;
	uint64_t gaps;
};

/* Zero it, then set the first five members. */
struct counter_rollup {
	/* From the first that is rolled up to the last of the store. */
	const struct segment *segments;
	size_t segment_count;
	int64_t width;
	struct record_codec *codec;
	struct buffer *out; /* it notes any failure */

	bool is_open;
	struct span window;
	struct intern keys; /* account, unit and process */
	VEC(struct counter_sum) sums;

	bool has_listed_totals;
	struct intern accounts;
	VEC(uint64_t) last_totals; /* by account: the place of its last total */
};

/* The cursor is at a record of counters in one of the segments. */
void counter_rollup_add(struct counter_rollup *rollup, struct segment_cursor *cursor);
/* Writes what is open, and frees the rest. */
void counter_rollup_finish(struct counter_rollup *rollup);

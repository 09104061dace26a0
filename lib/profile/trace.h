/* The times of a profile's samples and waits, which a snapshot and a traced recording have. */
#pragma once

#include "profile/span.h"

/* Whether its weight is a length of time that ends at the timed row's own. */
bool trace_event_lasts(const char *event);

static inline struct amount timed_amount(const struct timed_row *timed)
{
	return amount_thinned(timed->samples, timed->weight, 1);
}

/* Counts `amount` for the row, and keeps its time. */
void trace_add(struct profile *profile, struct row row, struct amount amount, int64_t time);
/* Keeps only the time, for a row that has counted the amount already. */
void trace_add_time(struct profile *profile, uint32_t row, struct amount amount, int64_t time);
/* By time; the builder gives them only roughly so. */
void trace_sort(struct profile *profile);
/*
 * A new profile with what lies after `start` and up to `end`, to which `span` is narrowed. Waits
 * that reach beyond are cut to fit. NULL when memory runs out.
 */
struct profile *trace_clip(const struct profile *profile, struct span *span, int64_t start,
			   int64_t end);

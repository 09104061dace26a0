/* A profile with names, lines and inlined calls, in pprof's format. */
#pragma once

#include "symbols/symbolizer.h"

struct pprof_options {
	const char *event; /* the one that viewers show first */
	bool has_one_event;
	int64_t start, duration;
	const struct intern *comments; /* or NULL */
	/* Where a piece ends, each 0 for never. The size is before compression, and rough. */
	size_t max_samples, max_size;
};

/*
 * Replaces `out` with a whole gzipped file of the rows from `*row` on, and moves `*row` past those
 * that went in. False when memory runs out.
 */
bool pprof_encode(const struct profile *profile, struct symbolizer *symbolizer,
		  const struct pprof_options *options, uint32_t *row, struct buffer *out);

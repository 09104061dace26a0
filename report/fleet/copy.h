/* Copies the selected part of stores an interval at a time, for merge and pack. */
#pragma once

#include "cli/scan.h"
#include "symbols/symbolizer.h"

struct copy {
	struct input *input;
	/* `profile` is NULL where the samples have expired. */
	bool (*put_interval)(void *context, const struct span *span, const struct profile *profile,
			     struct error *error);
	bool (*put_record)(void *context, const struct buffer *record, struct error *error);
	void *context;
	struct symbolizer *symbolizer; /* to save function names with the samples, or NULL */
	bool drops_names;	       /* those of programs, which a recorder saved */

	uint64_t samples; /* that were put */
	bool has_match;
};

/* Puts nothing unless every store opens and something is selected. Prints what was left out. */
bool copy_stores(struct copy *copy, struct error *error);

/* Copies the selected part of stores an interval at a time, for merge and pack. */
#pragma once

#include "cli/scan.h"
#include "symbols/symbolizer.h"

/* What one store holds of one boot of one board. */
struct extent {
	uint32_t store, boot;
	uint32_t previous; /* the last extent of that boot in an earlier store, plus one */
	int64_t start, end, wall_offset;
};

/* Zero it, then set the first group. */
struct copy {
	struct input *input;
	bool (*put)(void *context, const struct buffer *record, struct error *error);
	void *context;
	size_t held_stores;		/* so many of the first stores are in the output already */
	char (*boards)[SPAN_NAME_SIZE]; /* a new name for the board of each other store, or NULL */
	struct symbolizer *symbolizer;	/* to save function names with the samples, or NULL */
	bool keeps_duplicates;

	uint64_t samples;
	struct intern board_names;

	struct scan scan;
	struct intern boots;	    /* each with its board */
	VEC(uint32_t) last_extents; /* by boot, plus one */
	VEC(struct extent) extents;
	struct intern seen; /* intervals, but only where stores overlap */
	bool has_match;
	size_t duplicates;
	int64_t overlap;
	struct buffer record;
};

void copy_free(struct copy *copy);
/* Puts nothing unless every store opens and something is selected. Prints what was left out. */
bool copy_stores(struct copy *copy, struct error *error);

/* The counts of all arcs in the notes: balanced, and as near to the evidence as can be. */
#pragma once

#include "gcda/evidence.h"

struct arc_counts {
	uint64_t **functions; /* as in the notes, and then by arc */
	size_t function_count;
};

/* Zero `counts` first, and free it even on failure, which means that memory ran out. */
bool arc_counts_infer(struct arc_counts *counts, const struct evidence *evidence);
void arc_counts_free(struct arc_counts *counts);

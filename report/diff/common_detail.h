/*
 * A name that only one side can know is no change. Where one side's build of a file gives fewer
 * names than the other's, both are compared in the lesser detail.
 */
#pragma once

#include "flame/graph.h"

struct named_side {
	const char *name;
	const struct profile *profile;
	struct symbolizer *symbolizer;
	struct breakdown breakdown;
	struct entity_detail *details; /* by entity */
};

void named_side_free(struct named_side *side);
/* Fills in `details`, and tells of each file that loses some. False when memory runs out. */
bool find_common_detail(struct named_side sides[2], bool with_inlined,
			const struct notices *notices);

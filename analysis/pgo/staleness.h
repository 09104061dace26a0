/*
 * Whether a profile still fits the source. It has each line of its functions that gave code,
 * counted from the function's first. An edit moves some of those onto lines that give none.
 */
#pragma once

#include "pgo/written_lines.h"
#include "symbols/binary.h"

struct function_fit {
	uint32_t name; /* among the profile's */
	unsigned lines, missing;
	double share; /* of the profile's counts */
};

/* Zero it first, and free it even on failure. */
struct staleness {
	struct intern coded;		  /* the lines that the builds have code for */
	VEC(struct function_fit) changed; /* the hottest first */
	double changed_share;
};

void staleness_free(struct staleness *staleness);
/* These are false when memory runs out. `binary` has debug data. */
bool staleness_add_build(struct staleness *staleness, const struct written_lines *profile,
			 struct binary *binary);
bool staleness_judge(struct staleness *staleness, const struct written_lines *profile);

/* From counts by address to counts by source position. */
#pragma once

#include "pgo/compiler.h"
#include "pgo/line_profile.h"

/* What came to light on the way. Amounts are samples. */
struct placement {
	double placed, by_other_compiler, unsound;
	double by_clang, with_discriminators;
	double in_namesakes;
	char namesake[256]; /* the hottest of the functions that share a name with another */
};

/*
 * Adds one binary to `lines`. `highest` is the largest count in all that will be added. Both are
 * false when memory runs out.
 */
bool place_counts(struct line_profile *lines, struct placement *placement,
		  const struct run_counts *counts, struct binary *binary, struct compiler compiler,
		  double highest);
bool finish_placing(struct line_profile *lines, struct compiler compiler);

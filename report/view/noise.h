/* Whether two measures differ by more than sampling alone would make them. */
#pragma once

#include "profile/profile.h"

/* One of the two profiles that are compared. */
struct side_scale {
	struct amount total;
	double percent_per_weight; /* puts both sides on one scale */
	double grain;		   /* the weight of a sample that a roll-up kept for many, or 0 */
	uint64_t pruned;	   /* weight that a total may lack; see quality_pruned_weight() */
};

struct scales {
	struct side_scale before, after;
	bool is_share; /* each side adds up to 100 */
};

/* Fills in the total and the grain. */
struct side_scale side_scale_of(const struct profile *profile, const char *event);

static inline double side_percent(const struct side_scale *side, struct amount amount)
{
	return (double)amount.weight * side->percent_per_weight;
}

/*
 * True if the change is within noise. Between two samplings of the same work, the chance that any
 * of `comparisons` such changes is not, is below 5%.
 */
bool change_is_noise(const struct scales *scales, struct amount before, struct amount after,
		     size_t comparisons);

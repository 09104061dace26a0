/* From the sightings of statements to bounds on the counts of blocks, and shares of branches. */
#pragma once

#include "gcda/evidence.h"

/* The blocks of those statements together ran between `low` and `high` times. */
struct block_fact {
	struct statement_range statements;
	double low, high;
};

enum share_source {
	SHARE_GUESSED,	/* by GCC */
	SHARE_REPEATED, /* measured at an equal test, which this one may have been merged with */
	SHARE_MEASURED,
};

struct branch_share {
	enum share_source source;
	double if_true;
};

/* Of one function. A zeroed one says nothing. */
struct facts {
	VEC(struct block_fact) all;
	struct branch_share *shares; /* by block; NULL if the function was not seen */
	double highest;
};

/* `facts` has a place for each function. False when memory runs out. */
bool facts_gather(struct facts *facts, const struct evidence *evidence);
void facts_free(struct facts *facts);

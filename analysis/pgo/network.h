/*
 * Positive counts that must balance, such as a block's and those of its edges. Each count x has a
 * log-likelihood of seen·log(x) - exposure·x, and the solver climbs to the balanced counts with the
 * highest sum. It goes by single steps, so that the caller can revise the evidence in between.
 */
#pragma once

#include "pgo/sparse.h"

struct count {
	double value;
	double seen, exposure; /* `seen` must be above 0: that keeps the count positive */
	double price;	       /* the solver's: exposure, corrected for the balances */
};

/* A zeroed one is empty. Running out of memory sets `failed` for good. */
struct network {
	VEC(struct count) counts;
	VEC(struct term) terms;
	uint32_t balance_count;
	bool failed;
	struct sparse *sparse;
	double *diagonal, *multipliers;
};

void network_free(struct network *network);
/* These return the number of the first one added. */
uint32_t network_add_counts(struct network *network, size_t number, double value);
uint32_t network_add_balances(struct network *network, size_t number);
/* The counts of a balance, each times its sign, must add up to 0. */
void network_add_term(struct network *network, uint32_t balance, uint32_t count, int sign);

/* After the last addition. False if memory ran out, now or before. */
bool network_prepare(struct network *network);
/* True if it could go the whole way. Then the counts balance, and they do so from there on. */
bool network_step(struct network *network);

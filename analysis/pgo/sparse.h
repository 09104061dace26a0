/*
 * Solves A·D·Aᵀ·x = b, where A is sparse and stays the same while the diagonal D and b change.
 * Control-flow graphs are nearly trees, so a Cholesky factor in minimum-degree order is small.
 */
#pragma once

#include "base/vec.h"

/* An entry of A. Entries for the same place add up. */
struct term {
	uint32_t row, column;
	double factor;
};

struct sparse;

/* Sorts `terms` and borrows them. NULL when memory runs out. */
struct sparse *sparse_new(struct term *terms, size_t term_count, uint32_t row_count);
void sparse_free(struct sparse *sparse);
DEFINE_CLEANUP(struct sparse, sparse_free)

/* `diagonal` is by column and positive. `ridge` is added to each entry on the product's diagonal.
 */
void sparse_factorise(struct sparse *sparse, const double *diagonal, double ridge);
/* With the last factors. `values` is by row, and goes in as b and comes out as x. */
void sparse_solve(struct sparse *sparse, double *values);

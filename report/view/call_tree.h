/* Sums over a call tree. */
#pragma once

#include "profile/profile.h"

/* Node 0 is the root, and a parent's number is below its children's. */
struct call_tree {
	const struct intern *nodes; /* each key starts with its parent's number */
	size_t width;		    /* amounts for each node */
	const struct amount *self;  /* by node, then by column */
};

/* Like `self`: each node's own samples and those of all below it. To be freed; NULL without memory.
 */
struct amount *call_tree_totals(const struct call_tree *tree);

/* By key, then by column. */
struct key_sums {
	struct amount *self, *total;
};

void key_sums_free(struct key_sums *sums);
/*
 * Adds up the nodes that have the same key; key 0 is for nodes that do not count. However often
 * recursion repeats a key, a stack counts once in its total. False when memory runs out.
 */
bool call_tree_sum_by_key(const struct call_tree *tree, const uint32_t *keys, size_t key_count,
			  struct key_sums *sums);

static inline void amounts_add(struct amount *sums, const struct amount *amounts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		amount_add(&sums[i], amounts[i]);
}

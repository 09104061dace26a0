/* The rows of a view, read off a breakdown. Shares and order go by the leading event's weight. */
#pragma once

#include "view/breakdown.h"

struct table_row {
	uint32_t entity;
	uint32_t depth; /* in a tree */
	bool is_inlined;
	const struct amount *self, *total; /* one for each event */
};

/* Zero it first, and free it even on failure, which means that memory ran out. */
struct table {
	VEC(struct table_row) rows;
	struct amount sum[BREAKDOWN_MAX_EVENTS]; /* what shares are shares of */
	struct key_sums sums;			 /* for the rows to point into */
	bool is_recursive;			 /* so callers add up to more than what they call */
};

void table_free(struct table *table);
/* A row for each entity. A recursive function counts once in the total of each stack. */
bool table_flat(struct table *table, const struct breakdown *breakdown, bool sorts_by_total);
/* A row for each node, depth first, the heaviest child first. It points into `breakdown`. */
bool table_tree(struct table *table, const struct breakdown *breakdown);
/*
 * The same, after turning the tree round so that each wanted entity is a root with its callers
 * below it. A stack counts once in each row, and so under each caller that recursion gives it.
 */
bool table_callers(struct table *table, struct breakdown *breakdown, const bool *is_wanted);

static inline double table_percent(const struct table *table, const struct amount *amounts,
				   size_t event)
{
	return table->sum[event].weight
		       ? 100.0 * (double)amounts[event].weight / (double)table->sum[event].weight
		       : 0;
}

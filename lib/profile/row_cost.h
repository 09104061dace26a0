/* How much room the rows of each process take, so that none can take the others'. */
#pragma once

#include "profile/call_order.h"

struct row_costs {
	uint32_t *processes; /* by label set: the string that names its process, or 0 */
	double *factors;     /* by that string: how many ordinary rows one of its own is worth */
};

/* False when memory runs out. Free it even then. */
bool row_costs_find(struct row_costs *costs, const struct call_order *order);
void row_costs_free(struct row_costs *costs);

/* What the page needs of a timed profile: a lane for each thread, and each sample's time. */
#pragma once

#include "view/threads.h"

/* Times are microseconds from the start, and lanes are indexes of `threads`. */
struct stretch {
	uint32_t lane, state;
	uint64_t end, length;
};

struct timed_cell {
	uint32_t lane, node;
	uint64_t end, samples, weight;
};

/* Zero it first, and free it even on failure, which means that memory ran out. */
struct lanes {
	int64_t start, end; /* on the wall clock */
	struct traced_threads threads;
	VEC(struct stretch) stretches;
	VEC(struct timed_cell) cells;
	bool cells_last; /* their weights are lengths */
};

/* A page with more would be too slow to drag over. */
#define LANES_MAX_ROWS 1000000

/* Sorts the profile's trace. The lanes point into the profile. */
bool lanes_find(struct lanes *lanes, struct profile *profile, int64_t start, int64_t end);
/* From the profile that the graph shows, with the nodes as graph_add_tree() gave them. */
bool lanes_add_cells(struct lanes *lanes, const struct profile *shown, const char *event,
		     const uint32_t *row_nodes, const uint32_t *graph_nodes);
void lanes_free(struct lanes *lanes);

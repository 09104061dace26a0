/* The load of many boards in one chart. */
#pragma once

#include "timeline/chart.h"

struct overview_row {
	int64_t number;	  /* of its step */
	struct load load; /* of all boards together, with no consumers */
	size_t boards;
	const struct track *last_track; /* that was added */
	/* The row of the chart that holds the highest peak. */
	const struct track *busiest_track;
	const struct entry *busiest;
};

/* Zero it first, and free it even on failure. It points into the chart. */
struct overview {
	int64_t step;
	VEC(struct overview_row) rows; /* by the wall clock */
};

/* Takes the chart's step, or a multiple that gives at most `max_rows`. False without memory. */
bool overview_make(struct overview *overview, const struct chart *chart, size_t max_rows);
void overview_free(struct overview *overview);

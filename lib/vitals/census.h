/*
 * Finds the largest processes and those that grow, without reading /proc for each. A process grows
 * only by running, and asking for its CPU time costs a tenth of reading its size.
 */
#pragma once

#include "profile/vitals.h"
#include "tasks/tasks.h"

/* Zero it first. What is known of each process is in its `footprint`. */
struct census {
	int64_t taken_at, sweep_due;
	uint64_t most_available; /* since the last sweep */
	size_t first; /* of the processes, so that all get a turn where there are too many */
};

/* `available` is the machine's memory in bytes. Call it inside a round of the tasks. */
void census_take(struct census *census, struct tasks *tasks, int64_t now, uint64_t available,
		 struct residents *list);

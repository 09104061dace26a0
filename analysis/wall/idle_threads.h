/* Threads that only ever sleep, and in one place. A program may have hundreds. */
#pragma once

#include "wall/own_code.h"

struct idle_threads {
	bool *is_idle; /* by row */
	size_t count;
	uint64_t time;
	struct intern names;
};

void idle_threads_free(struct idle_threads *idle);
/*
 * Zero `idle` first. It finds none unless they would bury the others: there must be others, with
 * less time than theirs in waits of `longer_than` or more. False when memory runs out.
 */
bool idle_threads_find(struct idle_threads *idle, struct own_code *own, int64_t longer_than);

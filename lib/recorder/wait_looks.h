/* Chooses the waits to look at: for a stack that the kernel did not give, or for a mutex's owner.
 */
#pragma once

#include "recorder/wait_book.h"

struct look_policy {
	int64_t min_age; /* of a wait */
	int64_t spacing; /* the mean time between two looks, at the least */
	int64_t burst;	 /* how much of that time may be saved up */
};

/* Zero it, then set the first group. */
struct wait_looks {
	struct wait_book *book;
	const struct file_access *access;
	uint32_t stack_size;
	struct look_policy policy;

	int64_t paid_until;
	bool was_refused;
};

/* Only within a round of the tasks. Returns when the next look is due, or INT64_MAX. */
int64_t wait_looks_make(struct wait_looks *looks, int64_t now);

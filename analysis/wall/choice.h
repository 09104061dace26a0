/* A view shows either samples or time, as their numbers have nothing in common. */
#pragma once

#include "symbols/symbolizer.h"

struct event_choice {
	const char *event; /* one of profile/waits.h, or NULL for the sampled ones */
	int64_t longer_than;
	bool drops_idle_threads;
	bool ends_at_own_code;	/* the stacks of waits do; see own_code.h */
	const char *only_label; /* as in struct merge_options */
	struct symbolizer *symbolizer;
	struct notices notices;
};

/* A new profile with the chosen rows, or NULL. `profile` must have its labels, and gains a string.
 */
struct profile *choose_event(struct profile *profile, const struct event_choice *choice);

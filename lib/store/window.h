/* One interval of a roll-up while it grows, in bounded memory. */
#pragma once

#include "profile/span.h"

/* Zero it first. */
struct window {
	bool is_open;
	bool joins_phases;
	struct span span;
	int64_t recorded;
	struct profile *profile; /* NULL while it has none */
	size_t entries_when_thinned;
};

/* Leaves it closed and usable. */
void window_free(struct window *window);
/*
 * Takes at most about `taken` stacks of `profile`, which may be NULL. The window itself keeps at
 * least `max_stacks`. These two give false when memory runs out.
 */
bool window_add(struct window *window, const struct span *span, const struct profile *profile,
		size_t taken, size_t max_stacks);
bool window_thin(struct window *window, size_t max_stacks);

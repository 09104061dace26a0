/* Makes a profile into the same recording at a lower rate. docs/history.md gives the method. */
#pragma once

#include "profile/merge.h"

/*
 * Adds to `into` about `max_stacks` whole stacks of `from`, and one more for each event and label
 * set that would have none. The totals of those stay exact. A process whose stacks take unusually
 * many bytes gets that many times fewer. `options` may be NULL. False when memory runs out.
 */
bool profile_thin(struct profile *into, const struct profile *from, size_t max_stacks,
		  uint64_t seed, const struct merge_options *options);

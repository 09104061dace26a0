/* Who held the mutex that a function waited for, or who woke it. */
#pragma once

#include "symbols/symbolizer.h"

/* But for the amount, these are numbers of strings. */
struct cause {
	uint32_t waiter; /* a function */
	uint32_t thread;
	uint32_t doing; /* the holder's function; "" if that is not known */
	struct amount amount;
};

struct causes {
	struct intern strings;
	VEC(struct cause) all; /* the longest time first */
};

void causes_free(struct causes *causes);
/* Zero `causes` first. `event` is EVENT_HELD or EVENT_WOKEN. False when memory runs out. */
bool causes_find(struct causes *causes, const struct profile *profile, const char *event,
		 int64_t longer_than, struct symbolizer *symbolizer);

static inline const char *causes_string(const struct causes *causes, uint32_t id)
{
	return intern_key(&causes->strings, id);
}

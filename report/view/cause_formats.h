/* The part of a report on waits that says who caused them. */
#pragma once

#include "view/json_output.h"
#include "wall/causes.h"

struct wait_causes {
	struct causes holders, wakers;
};

void wait_causes_free(struct wait_causes *causes);
/* Zero `causes` first. False when memory runs out. */
bool wait_causes_find(struct wait_causes *causes, const struct profile *profile,
		      int64_t longer_than, struct symbolizer *symbolizer);
/* `limit` is for each of the two lists. */
void wait_causes_print(const struct wait_causes *causes, size_t limit);
void wait_causes_add_json(const struct wait_causes *causes, json_t *report);
/* Adds the number of waits and the longest, if the event has them. */
void waits_add_json(json_t *object, const char *event, struct amount amount);

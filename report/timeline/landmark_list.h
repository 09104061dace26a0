/* What follows the chart: how its boots ended, and its snapshots. */
#pragma once

#include <jansson.h>

#include "store/landmarks.h"
#include "timeline/chart.h"

struct ended_boot {
	const char *board; /* the chart's */
	int32_t number;
	int64_t last_seen; /* on the wall clock */
	enum boot_ending ending;
};

/* Zero it first, and free it even on failure. */
struct landmark_list {
	VEC(struct ended_boot) boots;
	VEC(struct landmark) snapshots;
	bool has_many_boards;
};

bool landmark_list_make(struct landmark_list *list, const struct chart *chart, struct input *input,
			struct error *error);
void landmark_list_free(struct landmark_list *list);
void landmark_list_print(const struct landmark_list *list);
/* An object with the keys "boots" and "snapshots", or NULL when memory runs out. */
json_t *landmark_list_json(const struct landmark_list *list);

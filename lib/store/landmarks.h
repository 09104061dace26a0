/* What stores hold beside their history: snapshots, and how boots ended. */
#pragma once

#include "store/store_reader.h"

struct landmark {
	struct span span; /* an outline, with either a snapshot or an ending */
	size_t store;
	int32_t boot; /* as --boot numbers it */
};

/* Each is there once, from the first store that has it. The oldest boot comes first. */
struct landmarks {
	VEC(struct landmark) all;
};

void landmarks_free(struct landmarks *landmarks);
/* Those of the query's time, boots, phases and boards. */
bool landmarks_read(struct store_set *set, const struct store_query *query,
		    struct landmarks *landmarks, struct error *error);
const struct landmark *landmarks_find(const struct landmarks *landmarks, const struct span *span);
/* The last word on that boot, or NULL. */
const struct landmark *landmarks_ending(const struct landmarks *landmarks, const char *board,
					int32_t boot);
/* Makes the query read that snapshot in place of the history. */
void landmark_choose(const struct landmark *snapshot, struct store_query *query);

static inline bool landmark_is_snapshot(const struct landmark *landmark)
{
	return *landmark->span.snapshot.name;
}

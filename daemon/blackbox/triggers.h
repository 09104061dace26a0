/* When the service saves a snapshot by itself. */
#pragma once

#include "blackbox/failed_units.h"
#include "blackbox/settings.h"
#include "board/cpus.h"
#include "profile/span.h"

/* Zero it first. */
struct triggers {
	int64_t checked_at, fired_at;
	struct idle_times idle;
	/* A state that lasts gives one snapshot. */
	bool has_told_of_load, has_told_of_memory;
	struct failed_units *units; /* or NULL */

	struct snapshot_tag pending;
	int64_t due; /* of that; 0 if there is none */
};

void triggers_free(struct triggers *triggers);
bool triggers_exist(const struct snapshot_settings *settings);
/* Call it at least once a second. Gives true, and fills in `tag`, if a snapshot is due. */
bool triggers_check(struct triggers *triggers, const struct snapshot_settings *settings,
		    int64_t longest_wait, int64_t now, struct snapshot_tag *tag);

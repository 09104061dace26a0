/* Tells a sudden rise in load, after which what is not yet synced is worth saving. */
#pragma once

#include "base/util.h"

/* Zero it first. */
struct surge {
	int64_t checked_at, began_at;
	uint64_t busy_at_check;
	double usual; /* in busy cores */
	bool has_usual;
	int seconds_high;
};

/* `busy` is CPU time so far. It gives true at most once a minute, to spare the flash. */
bool surge_has_begun(struct surge *surge, uint64_t busy, int64_t now);

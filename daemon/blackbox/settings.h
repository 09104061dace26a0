/* The section [snapshots] of caromd.conf, which documents each. */
#pragma once

#include "base/util.h"

struct snapshot_settings {
	int64_t length; /* 0 keeps nothing */
	double share;	/* of the store, in percent */
	bool uses_pstore;
	int64_t pause; /* between snapshots by triggers */
	/* The triggers, each 0 or empty for none. */
	double load; /* in percent of all cores */
	int64_t wait;
	uint64_t low_memory;
	char failed_units[256];
};

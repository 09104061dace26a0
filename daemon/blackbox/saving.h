/* What the thread that writes the store does for the black box. */
#pragma once

#include <limits.h>

#include "blackbox/pstore.h"
#include "blackbox/settings.h"
#include "store/writer.h"

/* Saves the end of the reel's blocks, or less where the store is small. Fills in `span`'s times. */
bool save_snapshot(struct store_writer *writer, struct reader blocks,
		   const struct snapshot_settings *settings, struct span *span,
		   struct error *error);

struct recovery {
	char store[PATH_MAX];
	struct snapshot_settings settings;
	struct span present; /* of the running boot */
	struct remains remains;
	struct notices notices;
};

/*
 * Before anything of this boot is stored: adds what the store lacks of the last one, a snapshot of
 * its end, and how it ended. A second call does nothing.
 */
bool save_last_boot(struct store_writer *writer, const struct recovery *recovery,
		    struct error *error);

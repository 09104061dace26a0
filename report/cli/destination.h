/* The store that a command writes. An earlier one becomes STORE.old, once there is cause to. */
#pragma once

#include <limits.h>

#include "store/writer.h"

struct destination {
	char path[PATH_MAX], old_path[PATH_MAX + 8];
	bool was_created, holds_earlier_store;
	struct store_writer *writer;
};

/* Locks the store and checks all that can be checked, changing nothing that exists. */
bool destination_reserve(struct destination *destination, const char *path, bool appends,
			 struct error *error);
/* Moves an earlier store aside, and starts writing. */
bool destination_begin(struct destination *destination, struct error *error);
/* Removes the folder if it was made for nothing. */
void destination_free(struct destination *destination);

/* Which snapshot, if any, a command reads in place of the history. */
#pragma once

#include "store/store_reader.h"

/* The newest that the query takes and that has this name, or this number. */
bool snapshot_choose(struct store_set *set, struct store_query *query, const char *wanted,
		     struct error *error);
/*
 * For a query of the last `length` of a boot: if that came through a reset, the snapshot has it
 * exactly, and is chosen.
 */
bool snapshot_choose_for_last(struct store_set *set, struct store_query *query, int64_t length,
			      struct error *error);

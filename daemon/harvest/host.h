/* What the harvester needs of the daemon. What the pointers lead to may change between calls. */
#pragma once

#include "store/record.h"
#include "tasks/named_tasks.h"

struct store_state {
	uint64_t bytes_written;
	uint64_t lost_records; /* that could not be written */
	bool is_writable;
};

struct harvest_host {
	const struct file_access *access;
	const struct named_tasks *targets;
	pid_t root; /* only it and its descendants are read; 0 for all */
	const int64_t *interval;
	const char *store;
	const uint64_t *max_size;
	const char *board, *phase; /* either may be empty */
	struct record_codec *codec;
	struct notices notices;

	/* Takes over `records`, which are blobs. */
	void (*store_records)(void *context, struct buffer records);
	struct store_state (*store_state)(void *context);
	void *context;
};

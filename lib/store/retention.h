/* Keeps a store under its cap at every moment, by making old data coarser before deleting any. */
#pragma once

#include "store/folder.h"
#include "store/rollup.h"

#define RETENTION_MIN_CAP (UINT64_C(256) << 10)
#define RETENTION_MAX_SNAPSHOT_PERCENT 50

struct retention {
	int folder_fd; /* locked, with no segment being written */
	const char *path;
	uint64_t cap;
	struct record_codec *codec;
	uint64_t *bytes_written;
	bool fills_disk; /* see struct disk_share */
};

/* Level 0 is as recorded, and the last has no stacks. */
#define RETENTION_LEVELS 5

struct rollup_level retention_level(uint64_t cap, size_t level);
/* The size at which a segment is ended. A `cap` of 0 means none. */
uint64_t retention_segment_size(uint64_t cap);
/* The largest record that fits under the cap. */
uint64_t retention_record_limit(uint64_t cap);
/* Makes room for a new segment with `bytes` of records, and for the roll-up after it. */
bool retention_make_room(const struct retention *retention, uint64_t bytes, struct error *error);

/* The counters of code that is linked with runtime/: firmware, and a kernel with its PGO patch. */
#pragma once

#include "counters/dump.h"

#define KERNEL_COUNTERS_PATH "/sys/kernel/pgo/counters"
#define FIRMWARE_MAX_RANGES 8

/* What the value-profiling hooks could not record. All 0 with another runtime. */
struct pool_state {
	uint64_t lost_to_pool, lost_to_site; /* in calls of a hook */
	uint64_t node_count;
};

/* A zeroed one is empty. Free it even on failure. */
struct freestanding_reading {
	struct counters counters;
	struct pool_state pool;
};

void freestanding_reading_free(struct freestanding_reading *reading);

struct firmware_ranges {
	struct address_range items[FIRMWARE_MAX_RANGES]; /* by address */
	size_t count;
};

/* What a dump of this program must hold. */
bool firmware_ranges(const struct elf_file *file, struct firmware_ranges *ranges,
		     struct error *error);
/* Whether the build ID is among it. */
bool firmware_shows_build_id(const struct elf_file *file);
/* Refuses a dump that is short, or of another build. The names of the file are added to it. */
bool firmware_read(struct dump *dump, const struct elf_file *file, const char *path,
		   struct freestanding_reading *reading, struct error *error);

/* These take the contents of KERNEL_COUNTERS_PATH. */
bool kernel_counters_recognise(const struct buffer *bytes);
bool kernel_counters_read(const struct buffer *bytes, struct freestanding_reading *reading,
			  struct error *error);

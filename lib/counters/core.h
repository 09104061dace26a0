/* A core file as a source of counters. It may come from a machine of another architecture. */
#pragma once

#include "counters/memory.h"

/* Into a zeroed `memory`. Free it even on failure. */
bool core_open(const char *path, struct memory *memory, struct error *error);

/* What the first page of a mapped file says of it. */
struct mapped_header {
	bool is_elf;
	struct build_id build_id;
};

/* False if the memory lacks that page. */
bool memory_read_header(const struct memory *memory, const struct region *region,
			struct mapped_header *header);
/* Whether the file's program headers are those in memory: a test for a file with no build ID. */
bool memory_has_headers_of(const struct memory *memory, const struct region *region,
			   const struct elf_file *file);

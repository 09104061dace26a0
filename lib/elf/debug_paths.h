/* Where distributions and Yocto put the separate debug file of a program. */
#pragma once

#include "elf/elf_file.h"

struct debug_link {
	const char *name; /* NULL if the file has no .gnu_debuglink */
	uint32_t crc;
};

/* The name lives as long as the file. */
struct debug_link debug_link_of(const struct elf_file *file);

/*
 * Calls `try` with each place under `root` until it returns true. `path` is the program's path on
 * its own machine; `link` may be NULL.
 */
bool debug_paths_visit(const char *root, const char *path, const struct build_id *build_id,
		       const char *link, bool (*try)(void *context, const char *path), void *context);

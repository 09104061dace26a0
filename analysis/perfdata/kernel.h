/* The recorded kernel and its modules: where they were loaded, and their names if any are found. */
#pragma once

#include "perfdata/files.h"
#include "tasks/kernel_symbols.h"

struct recorded_kernel;

/* `files` must outlive it. `kallsyms` is the user's copy, or NULL. NULL when memory runs out. */
struct recorded_kernel *recorded_kernel_new(const struct recorded_files *files,
					    const char *kallsyms);
void recorded_kernel_free(struct recorded_kernel *kernel);

/* Takes an mmap record of the kernel or a module. False when memory runs out. */
bool recorded_kernel_map(struct recorded_kernel *kernel, const struct mmap_record *mmap);
/* The first call looks for the names. Valid until the next mapping. */
struct kernel_place recorded_kernel_find(struct recorded_kernel *kernel, uint64_t address,
					 bool is_return);
/* Why the kernel frames so far have no names, with the remedy; or NULL. */
const char *recorded_kernel_caveat(const struct recorded_kernel *kernel);

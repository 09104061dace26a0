/* The files that the recorded processes had mapped, and where this machine has copies of them. */
#pragma once

#include <limits.h>

#include "perfdata/header.h"
#include "symbols/finder.h"
#include "tasks/images.h"

/* Zero it, then set the first three members. */
struct recorded_files {
	const struct perf_header *header;
	const struct symbol_options *options;
	struct finder *finder; /* if NULL, no file is ever opened */

	struct intern keys;
	VEC(struct recorded_image *) images; /* by key */
	bool has_unchecked_file;	     /* one was taken with no build ID to check it by */
	bool has_unknown_file;		     /* one has neither a build ID nor a copy here */
	bool has_missing_file;		     /* one has no copy here */
};

void recorded_files_free(struct recorded_files *files);
/* Opens nothing. NULL when memory runs out. */
struct image *recorded_files_image(struct recorded_files *files, const struct mmap_record *mmap);
/* Gives the image its identity and, if it can be found, its file. Only the first call acts. */
void recorded_files_open(struct recorded_files *files, struct image *image);
/* For a struct proc_opener: the perf-PID.map of a process. */
int recorded_files_open_jit_map(void *context, const struct proc_file *file);

/* Where perf keeps its copy of that "elf", "vdso" or "kallsyms". False if it can have none. */
bool perf_cache_path(const struct build_id *id, const char *kind, char path[PATH_MAX]);

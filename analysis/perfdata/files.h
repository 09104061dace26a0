/* Where this machine has copies of the files that the recorded processes had mapped. */
#pragma once

#include <limits.h>

#include "perfdata/header.h"
#include "symbols/finder.h"
#include "tasks/tasks.h"

/* Zero it, then set the first three members. */
struct recorded_files {
	const struct perf_header *header;
	const struct symbol_options *options;
	struct finder *finder; /* if NULL, no file is ever opened */

	struct file_access jit_maps;
	bool has_unchecked_file; /* one was taken with no build ID to check it by */
	bool has_unknown_file;	 /* one has neither a build ID nor a copy here */
	bool has_missing_file;	 /* one has no copy here */
};

/* It never reads /proc. `files` must outlive the tasks. */
struct task_source recorded_files_source(struct recorded_files *files);

/* Where perf keeps its copy of that "elf", "vdso" or "kallsyms". False if it can have none. */
bool perf_cache_path(const struct build_id *id, const char *kind, char path[PATH_MAX]);

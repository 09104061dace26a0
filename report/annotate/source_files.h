/* Finds and reads source files by the paths that the compiler wrote. */
#pragma once

#include "base/intern.h"
#include "symbols/finder.h"

struct source_search {
	struct path_list maps;		      /* each is "FROM=TO" */
	struct path_list folders;	      /* tried with each tail of a path */
	const struct symbol_options *symbols; /* its roots may hold /usr/src/debug */
};

struct source_file {
	char *path; /* NULL if it was not found */
	int64_t modified;
	bool is_at_own_path; /* so it may have been edited since the build */
	struct buffer text;  /* each line ends with a NUL */
	VEC(size_t) starts;
};

/* A zeroed one is empty. */
struct source_files {
	struct intern paths;
	VEC(struct source_file) all; /* by path */
};

void source_files_free(struct source_files *files);
/* Valid until the next call. NULL when memory runs out. */
const struct source_file *source_files_get(struct source_files *files,
					   const struct source_search *search, const char *path);
/* Lines count from 1, and have no tabs and no line ends. NULL if there is no such line. */
const char *source_file_line(const struct source_file *file, uint32_t line);

/* Replaces `scratch` with the path, without "." and "..". `folder` may be NULL. */
const char *source_path_join(struct buffer *scratch, const char *folder, const char *file);

/* Finds the files of a recorded object. A file counts only if its identity is the recorded one. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

struct path_list {
	VEC(const char *) paths;
};

struct symbol_options {
	struct path_list sysroots;   /* copies of a board's root */
	struct path_list debug_dirs; /* folders, searched to any depth, or single files */
	const char *vmlinux;
	struct notices notices; /* told of each file that the user named and that is refused */
};

/* Either may be NULL. */
struct found_files {
	struct elf_file *program; /* with code and the original segments */
	struct elf_file *debug;	  /* a separate one */
	char *program_path, *debug_path;
	struct buffer tried; /* one line for each place that did not serve */
};

void found_files_free(struct found_files *files);

struct finder;

/* `options` must outlive it. NULL when memory runs out. */
struct finder *finder_new(const struct symbol_options *options);
void finder_free(struct finder *finder);
DEFINE_CLEANUP(struct finder, finder_free)
const struct notices *finder_notices(const struct finder *finder);
/* `path` is the one on the recorded machine. */
void finder_find(struct finder *finder, const struct object *object, const char *path,
		 struct found_files *files);
bool elf_has_dwarf(const struct elf_file *file);

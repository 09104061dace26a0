/*
 * A file of the running machine that is open only while it is read. In between, its file system can
 * be unmounted and its space freed. It is found again by its path, or through a process that maps
 * it.
 */
#pragma once

#include "base/partial_copy.h"
#include "tasks/file_access.h"
#include "tasks/shares.h"

#define MAX_OPEN_FILES 16

/* Zero it, then set the first member. */
struct live_files {
	const struct file_access *access;
	struct live_file *open[MAX_OPEN_FILES];
	size_t next_place;
	uint32_t round;
};

struct live_file {
	struct live_files *files;
	struct charge *charge;
	char *path;
	struct proc_file mapping; /* the last one known; its `pid` is 0 if there is none */
	bool is_off_path;	  /* it was last found through the process */

	struct file_facts facts;  /* once it has been found */
	struct build_id identity; /* tells a file that was only touched from another; or empty */
	struct open_file opened;
	bool is_open;
	uint32_t missed_round; /* plus one: it is looked for only once in each */
	bool was_refused;      /* memory */
	struct partial_copy copy;
};

/* Closes every file. */
void live_files_end_round(struct live_files *files);

/* `charge` must outlive it. NULL when memory runs out. */
struct live_file *live_file_new(struct live_files *files, const char *path, struct charge *charge);
void live_file_free(struct live_file *file);
void live_file_close(struct live_file *file);

/* Opens whatever is at its path, and takes that to be the file from now on. */
bool live_file_find_at_path(struct live_file *file);
/*
 * The same for the file that has the mapping's key, and had it at that time on the wall clock. If
 * its path was the process's own view, it is replaced by ours.
 */
bool live_file_find_mapped(struct live_file *file, int64_t mapped_at);
/* Opens the file that was found, if it can still be had. */
bool live_file_reach(struct live_file *file);
/* Whether the open file still has the identity that was set. */
bool live_file_has_identity(struct live_file *file);
/* Whether a reader that comes later, and goes by the path, can find it. */
bool live_file_is_at_path(struct live_file *file);

/* It borrows the file. */
struct byte_source live_file_source(struct live_file *file);
/* Keeps that range in memory, if the share has room, in case the file vanishes. */
void live_file_keep(struct live_file *file, uint64_t offset, uint64_t size);
void live_file_drop_copy(struct live_file *file);

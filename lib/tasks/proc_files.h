/*
 * The files of other processes. Opening them may need privileges that a parser should not hold, and
 * may never return, so these calls can run in a process of their own: see file_helper.h.
 */
#pragma once

#include "base/buffer.h"
#include "perf/records.h"

enum proc_file_kind {
	/* Texts. The two lists have one ID a line. */
	PROC_PROCESSES,
	PROC_THREADS,
	PROC_NAME,
	PROC_CGROUP,
	PROC_SIZES,
	PROC_STATUS,
	PROC_STAT, /* this and the next ones may wait for the process's locks */
	PROC_MAPS,
	PROC_SYSCALL, /* it holds registers, so it is guarded as memory is */
	PROC_WCHAN,

	/* Files. */
	PROC_MEMORY,
	PROC_MAPPED_FILE, /* the regular file that is mapped at `address` */
	PROC_JIT_MAP,	  /* its /tmp/perf-PID.map, if it or root owns that */
	PROC_PATH,	  /* a regular file that needs no privileges */
};

struct proc_file {
	uint32_t kind;
	uint32_t pid;
	uint32_t tid;  /* a thread that is alive, or 0 for the first */
	uint32_t user; /* whose the process was, for when it has gone */
	uint64_t address;
	struct file_key key; /* of the file that is hoped for; zeros if there is none */
	bool checks_key;
	bool is_of_system; /* it was on our root, in a folder that only root can change */
	const char *path;
};

struct file_facts {
	uint64_t device, inode, size;
	int64_t modified, changed; /* on the wall clock */
	bool is_deleted;
	bool has_key;	    /* it is the file that `key` names, if that was to be checked */
	bool is_on_overlay; /* known only if it lacks the key */
	bool is_on_root;    /* on the file system that we ourselves run from */
};

#define USER_UNKNOWN UINT32_MAX

/* Replaces `text`. `user` gets the process's owner, for PROC_CGROUP. */
bool proc_file_read_text(const struct proc_file *file, struct buffer *text, uint32_t *user);
/* The last ID on the line of a status text that starts with `line_start`, or `otherwise`. */
uint32_t proc_inner_id(const char *status, const char *line_start, uint32_t otherwise);
/* A read-only descriptor, or -1 with errno set. */
int proc_file_open(const struct proc_file *file);
/* Fills in all but `is_on_root`. */
bool proc_file_examine(int fd, const struct proc_file *file, struct file_facts *facts);
/* Replaces `path` with the name, from our own root, of an open file. */
void proc_file_true_path(int fd, struct buffer *path);

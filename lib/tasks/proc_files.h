/*
 * The files of other processes. Opening them may need privileges that a parser should not hold, so
 * a request is numbers only, and proc_file_open() can run in a process of its own.
 */
#pragma once

#include <sys/types.h>

#include "base/util.h"

enum proc_file_kind {
	PROC_MAPS,
	PROC_MAPPED_FILE, /* the regular file that is mapped from start to end */
	PROC_JIT_MAP,	  /* its /tmp/perf-PID.map, if it or root owns that */
	PROC_MEMORY,
};

struct proc_file {
	uint32_t kind, pid;
	uint64_t start, end;
};

/* A read-only descriptor, or -1. */
int proc_file_open(const struct proc_file *file);

/* A zeroed one calls proc_file_open() itself. */
struct proc_opener {
	int (*open)(void *context, const struct proc_file *file);
	void *context;
};

static inline int proc_opener_open(const struct proc_opener *opener, struct proc_file file)
{
	return opener->open ? opener->open(opener->context, &file) : proc_file_open(&file);
}

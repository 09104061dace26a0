/*
 * A child process that opens and reads other processes' files. A file system that stops answering
 * holds up one of its threads, and the caller only once, for a moment; until it answers again,
 * requests for it fail at once. A process, because a thread in that state would keep ours from
 * ending.
 */
#pragma once

#include "base/error.h"
#include "tasks/file_access.h"

struct file_helper_options {
	const char *name; /* of the process */
	/* These are optional, and run in the child. It ends if `prepare` fails. */
	bool (*prepare)(struct error *error);
	int (*open)(void *context, const struct proc_file *file);
	bool (*may_read)(void *context, const struct proc_file *file); /* a text */
	void *context;
};

struct file_helper;

/* Before any thread is started. The child keeps none of our descriptors. */
struct file_helper *file_helper_start(const struct file_helper_options *options,
				      struct error *error);
void file_helper_stop(struct file_helper *helper);

/* It lives as long as the helper, and is for one thread. */
const struct file_access *file_helper_access(const struct file_helper *helper);
bool file_helper_has_died(struct file_helper *helper);
int64_t file_helper_cpu_time(const struct file_helper *helper);
pid_t file_helper_pid(const struct file_helper *helper);

/* A way to read the files of proc_files.h: in this process, or through a helper. */
#pragma once

#include "base/byte_source.h"
#include "tasks/proc_files.h"

struct open_file {
	struct proc_file file; /* without its path */
	int fd;
	bool is_remote; /* the descriptor is the helper's */
	struct file_facts facts;
};

/* All of these leave the cause of a failure in errno. ETIMEDOUT is worth another try later. */
struct file_access {
	/* `user` is as for proc_file_read_text(). */
	bool (*read_text)(void *context, const struct proc_file *file, struct buffer *text,
			  uint32_t *user);
	/* Unless it is NULL, `true_path` gets the name of a mapped file from our own root. */
	bool (*open)(void *context, const struct proc_file *file, struct open_file *opened,
		     struct buffer *true_path);
	/* As file_read_at(). */
	ssize_t (*read)(void *context, const struct open_file *opened, uint64_t offset, void *bytes,
			size_t size);
	void (*close)(void *context, const struct open_file *opened);
	void *context;
	/* Sums since the start, or NULL: time spent in the helper, and requests that timed out. */
	const int64_t *helper_time;
	const uint32_t *timeouts;
};

/* It blocks for as long as the file system does. */
extern const struct file_access direct_access;

static inline uint32_t access_timeouts(const struct file_access *access)
{
	return access->timeouts ? *access->timeouts : 0;
}

/* The text as a string that the caller may cut up, or NULL. It lives in `text`. */
char *access_text(const struct file_access *access, struct proc_file file, struct buffer *text);
/* A source that keeps the file open until it is closed itself. */
bool access_source(const struct file_access *access, struct proc_file file,
		   struct byte_source *source);

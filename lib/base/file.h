/* Whole-file reads and writes. Those without a struct error leave the cause in errno. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Replaces `contents` with the file's bytes. Works on /proc and /sys, whose sizes are false. */
bool file_read(struct buffer *contents, const char *format, ...) PRINTF_LIKE(2, 3);
/* The first line, without its newline; "" on failure. */
bool file_read_line(char *line, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);
/* The number at the start of the file, or `otherwise`. */
long long file_read_number(const char *path, long long otherwise);
/* Gives fewer bytes only at the end of the file; -1 if none could be read. */
ssize_t file_read_at(int fd, uint64_t offset, void *bytes, size_t size);
bool file_write_all(int fd, const void *bytes, size_t size);
/*
 * Puts `contents` at `path` in one step, so that a failure or a power cut leaves the old file. It
 * keeps that file's mode and, if it may, its owner. "-" is stdout.
 */
bool file_replace(const char *path, const struct buffer *contents, struct error *error);
/* Makes a new or changed name outlive a power cut. */
bool file_sync_parent(const char *path);
/* Makes the folders that lead to `path`, open to all as far as the umask allows. */
bool file_make_parents(const char *path);
/* Whether both exist, and are one file. */
bool file_is_same(const char *left, const char *right);
/* Opens for reading, unless it is a device, a pipe or anything else that could act or block. */
int file_open_regular(const char *path);
/* The same for an O_PATH descriptor, which stays open. */
int file_reopen_regular(int path_fd);
/* Raises the limit on descriptors as far as this process may. */
void file_allow_many_open(void);
/*
 * Before any thread starts. With threads, growing the table of descriptors waits for an RCU grace
 * period, which never ends while real-time tasks hold the cores.
 */
void file_reserve_descriptors(void);

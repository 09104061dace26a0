/*
 * The daemon's store: when to sync, and what to do while the disk is full or read-only. It goes by
 * the times of the intervals, never by a clock.
 */
#pragma once

#include "folders.h"
#include "store/writer.h"

struct archive_status {
	uint64_t bytes_written;
	uint64_t limit;	  /* the cap, or less on a small disk */
	uint64_t dropped; /* samples */
	uint64_t lost_records;
	bool is_homeless;  /* the store was removed, and we have no right to make it again */
	char problem[512]; /* empty while all is well */
};

/* Other work on the store. `run` is called once: with a writer, or with NULL and the reason. */
struct archive_task {
	void (*run)(void *context, struct store_writer *writer, const struct error *problem);
	void *context;
	bool can_wait; /* for the disk; it then comes before all that waits too */
};

struct archive;

/* A disk that is full or read-only is no failure here. */
struct archive *archive_open(const char *path, uint64_t cap, struct notices notices,
			     struct error *error);
/* The same for a store that is not there yet. */
struct archive *archive_await(const char *path, uint64_t cap, struct notices notices,
			      struct error *error);
/* Writes what it can, and ends the segment. False if anything stays unwritten. */
bool archive_close(struct archive *archive);

/* It is asked when the store has been removed, and must outlive the archive. */
void archive_set_keeper(struct archive *archive, const struct folder_keeper *keeper);
void archive_set_cap(struct archive *archive, uint64_t cap);
/* Notes in `profile` any samples that were dropped before. `next_length` is the longest that the
 * next interval can be. */
void archive_add(struct archive *archive, const struct span *span, struct profile *profile,
		 int64_t next_length);
/* Finished records, each as a blob. They are synced with the next interval. */
void archive_add_records(struct archive *archive, const struct buffer *records);
void archive_run(struct archive *archive, struct archive_task task);
void archive_count_dropped(struct archive *archive, uint64_t samples);
const struct archive_status *archive_status(const struct archive *archive);

/* Runs the archive in a thread of its own, so that a sync or a roll-up never holds up sampling. */
#pragma once

#include "archive.h"

struct archive_job {
	struct span span;
	struct profile *profile;
	int64_t next_length;
	uint64_t cap;
	struct buffer records;	  /* in place of a profile: see archive_add_records() */
	struct archive_task task; /* likewise */
};

struct archiver;

/* Takes over `archive`, on failure too. */
struct archiver *archiver_start(struct archive *archive, struct error *error);
/* Finishes the jobs and closes the archive. False if anything stays unwritten. */
bool archiver_stop(struct archiver *archiver);
/* Takes over the job's span and profile. If the disk is far behind, they are counted as dropped. */
void archiver_submit(struct archiver *archiver, struct archive_job job);
/* Waits a moment for the jobs so far, so that a reader finds them. False if some remain. */
bool archiver_catch_up(struct archiver *archiver);
struct archive_status archiver_status(struct archiver *archiver);

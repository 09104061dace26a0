/* Appends records to a store. A failed call leaves the store whole, and may be tried again. */
#pragma once

#include "store/folder.h"

struct store_writer;

/*
 * Creates the folder if need be, and takes its lock; nothing is written before the first append.
 * With a `cap`, older data is rolled up so that the folder never holds more bytes than that.
 */
struct store_writer *store_writer_open(const char *path, uint64_t cap, struct error *error);
/* Without store_writer_finish() first, readers see an interrupted recording. */
void store_writer_free(struct store_writer *writer);
DEFINE_CLEANUP(struct store_writer, store_writer_free)

void store_writer_set_cap(struct store_writer *writer, uint64_t cap);
/* The cap, or less where the disk has no room for that. */
uint64_t store_writer_limit(const struct store_writer *writer);
/* False if the folder or the open segment has been removed, or the path leads elsewhere now. */
bool store_writer_is_in_place(const struct store_writer *writer);
void store_writer_mark_as_service(struct store_writer *writer);
/* Starts a segment now, so that a store that cannot be written shows at once. */
bool store_writer_begin(struct store_writer *writer, struct error *error);
/* One write(), which outlives the process. `profile` may be NULL. */
bool store_writer_add(struct store_writer *writer, const struct span *span,
		      const struct profile *profile, struct error *error);
/*
 * Its first step, which replaces `record`. That may build on the last interval, so it must be
 * either appended next or discarded, and is of no use if appending fails.
 */
void store_writer_encode(struct store_writer *writer, const struct span *span,
			 const struct profile *profile, struct buffer *record);
void store_writer_discard(struct store_writer *writer);
/* The second step. It also takes any record that stands alone. */
bool store_writer_append(struct store_writer *writer, const struct buffer *record,
			 struct error *error);
/*
 * Syncs all so far, and saves a snapshot, which gets its number here. The oldest ones go, so that
 * all keep within that part of the limit. One that is too large alone fails with EFBIG.
 */
bool store_writer_add_snapshot(struct store_writer *writer, struct span *span,
			       const struct profile *profile, double share, struct error *error);
/* Makes all that was appended outlive a power cut. */
bool store_writer_sync(struct store_writer *writer, struct error *error);
/* Ends and syncs the segment. A later append starts another. */
bool store_writer_finish(struct store_writer *writer, struct error *error);
/* Since it was opened, roll-ups included. */
uint64_t store_writer_bytes_written(const struct store_writer *writer);

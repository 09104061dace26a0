/* Each snapshot is a pack of its own in the store's folder, so that no roll-up touches it. */
#pragma once

#include "store/folder.h"

/* A reader opens them all. */
#define STORE_MAX_SNAPSHOTS 100

bool snapshot_file_parse_name(const char *name, uint32_t *number);
/* The whole file. It appends to `out`, which notes any failure. */
void snapshot_file_encode(struct record_codec *codec, const struct span *span,
			  const struct profile *profile, struct buffer *out);
/* Removes the oldest until one more of that size leaves them within `share` bytes. False
 * if none went. */
bool snapshot_files_make_room(int folder_fd, const struct store_folder *folder, uint64_t size,
			      uint64_t share);
/* It is whole and synced, or not there. Sets errno on failure. */
bool snapshot_file_write(int folder_fd, uint32_t number, const struct buffer *bytes);

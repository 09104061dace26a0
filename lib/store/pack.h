/* A pack is a whole store in one file: a single segment, under any name. */
#pragma once

#include "store/folder.h"

/* Appends what a pack starts with. Records follow, and then record_encode_end(). */
void store_pack_begin(struct buffer *out);
/* Lists the file as a folder that holds it would be listed. */
bool store_pack_list(const char *path, struct store_folder *folder, struct error *error);

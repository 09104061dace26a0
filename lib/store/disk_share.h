/* How much of its disk a store may take. */
#pragma once

#include "base/util.h"

struct disk_share {
	uint64_t room;	 /* for the whole folder; UINT64_MAX if the disk does not tell */
	bool fills_disk; /* most of what is on the disk is the store */
};

/*
 * The folder holds `bytes` now. A reserve is left for others. Where they have taken more than that,
 * the store keeps the room that it `had`, since they might take whatever it gave up.
 */
struct disk_share disk_share_find(int folder_fd, uint64_t bytes, uint64_t had);

#include "store/disk_share.h"

#include <sys/statvfs.h>

/* The reserve is a tenth of the disk, within these. */
#define MIN_RESERVE (UINT64_C(24) << 10)
#define MAX_RESERVE (UINT64_C(32) << 20)

struct disk_share disk_share_find(int folder_fd, uint64_t bytes, uint64_t had)
{
	struct statvfs disk;

	if (fstatvfs(folder_fd, &disk) < 0 || !disk.f_blocks)
		return (struct disk_share){ .room = UINT64_MAX };

	uint64_t size = (uint64_t)disk.f_blocks * disk.f_frsize;
	uint64_t used = size - (uint64_t)disk.f_bfree * disk.f_frsize;
	uint64_t within_reach = bytes + (uint64_t)disk.f_bavail * disk.f_frsize;
	uint64_t reserve = MIN(MIN(MAX(size / 10, MIN_RESERVE), MAX_RESERVE), within_reach / 2);
	struct disk_share share = { within_reach - reserve, bytes >= used / 2 };

	if (!share.fills_disk)
		share.room = MAX(share.room, MAX(had, bytes));
	return share;
}

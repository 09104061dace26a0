#include "store/snapshot_files.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/file.h"
#include "store/pack.h"

static void snapshot_file_name(uint32_t number, char name[SEGMENT_NAME_SIZE])
{
	snprintf(name, SEGMENT_NAME_SIZE, "%010" PRIu32 ".snapshot", number);
}

bool snapshot_file_parse_name(const char *name, uint32_t *number)
{
	char canonical[SEGMENT_NAME_SIZE];

	*number = (uint32_t)strtoul(name, NULL, 10);
	snapshot_file_name(*number, canonical);
	return !strcmp(name, canonical);
}

void snapshot_file_encode(struct record_codec *codec, const struct span *span,
			  const struct profile *profile, struct buffer *out)
{
	store_pack_begin(out);
	record_encode_interval(codec, span, profile, out);
	record_encode_end(codec, out);
}

bool snapshot_files_make_room(int folder_fd, const struct store_folder *folder, uint64_t size,
			      uint64_t share)
{
	size_t count = folder->snapshots.count + (size > 0);
	bool has_removed = false;
	char name[SEGMENT_NAME_SIZE];

	vec_for_each(file, &folder->snapshots)
		size += file->size;
	vec_for_each(file, &folder->snapshots) {
		if (size <= share && count <= STORE_MAX_SNAPSHOTS)
			break;
		snapshot_file_name(file->header.first, name);
		has_removed |= unlinkat(folder_fd, name, 0) == 0;
		size -= file->size;
		count--;
	}
	return has_removed;
}

bool snapshot_file_write(int folder_fd, uint32_t number, const struct buffer *bytes)
{
	CLEANUP(closep)
	int fd = openat(folder_fd, STORE_TEMPORARY_NAME, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
			0640);
	char name[SEGMENT_NAME_SIZE];

	snapshot_file_name(number, name);
	if (fd >= 0 && file_write_all(fd, bytes->items, bytes->count) && fdatasync(fd) == 0 &&
	    renameat(folder_fd, STORE_TEMPORARY_NAME, folder_fd, name) == 0)
		return fsync(folder_fd) == 0;

	int cause = errno;

	unlinkat(folder_fd, STORE_TEMPORARY_NAME, 0);
	errno = cause;
	return false;
}

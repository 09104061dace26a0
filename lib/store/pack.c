#include "store/pack.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

void store_pack_begin(struct buffer *out)
{
	segment_encode_header(&(struct segment_header){ .first = 1, .last = 1 }, out);
}

bool store_pack_list(const char *path, struct store_folder *folder, struct error *error)
{
	CLEANUP(closep) int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct segment segment = { .fd = fd };
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return fail_errno(error, "cannot open the store %s", path);
	if (!S_ISREG(status.st_mode))
		return fail(error,
			    "%s is not a Carom store; save a pack to a file before reading it",
			    path);

	uint32_t version = segment_read_header(fd, &segment.header);

	if (!version)
		return fail(
			error,
			"%s is not a Carom store, which is a folder or a file from 'carom pack'",
			path);
	if (version > STORE_FORMAT_VERSION)
		return fail(error,
			    "%s has store format %" PRIu32
			    " and this release reads format %d; use a newer Carom",
			    path, version, STORE_FORMAT_VERSION);
	folder->bytes = segment.size = (uint64_t)status.st_size;
	folder->is_pack = true;
	if (!vec_push(&folder->segments, segment))
		return fail_memory(error);
	take_fd(&fd);
	return true;
}

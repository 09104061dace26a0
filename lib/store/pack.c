#include "store/pack.h"

#include <fcntl.h>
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
	uint32_t version;

	if (fd < 0 || fstat(fd, &status) < 0)
		return fail_errno(error, "cannot open the store %s", path);
	if (!S_ISREG(status.st_mode))
		return fail(error,
			    "%s is not a Carom store; save a pack to a file before reading it",
			    path);

	enum header_state state = segment_read_header(fd, &segment.header, &version);

	if (state == HEADER_ABSENT)
		return fail(
			error,
			"%s is not a Carom store, which is a folder or a file from 'carom pack'",
			path);
	if (state == HEADER_NEWER || state == HEADER_STRANGE)
		return segment_refuse_newer(path, NULL, version, error);
	segment.size = (uint64_t)status.st_size;
	folder->bytes = segment.size;
	folder->is_pack = true;
	if (!vec_push(&folder->segments, segment))
		return fail_memory(error);
	take_fd(&fd);
	return true;
}

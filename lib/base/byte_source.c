#include "base/byte_source.h"

#include <sys/stat.h>

#include "base/file.h"

static bool read_fd(void *context, uint64_t offset, void *bytes, size_t size)
{
	return file_read_at((int)(intptr_t)context, offset, bytes, size) == (ssize_t)size;
}

static void close_fd(void *context)
{
	close((int)(intptr_t)context);
}

bool byte_source_from_fd(struct byte_source *source, int fd)
{
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0) {
		closep(&fd);
		return false;
	}
	*source = (struct byte_source){ .size = (uint64_t)status.st_size,
					.read = read_fd,
					.close = close_fd,
					.context = (void *)(intptr_t)fd };
	return true;
}

void byte_source_close(struct byte_source *source)
{
	if (source->close)
		source->close(source->context);
	*source = (struct byte_source){ 0 };
}

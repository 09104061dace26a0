/* What all fuzz targets share. A target calls abort() when a property does not hold. */
#pragma once

#include <sys/mman.h>

#include "base/file.h"
#include "base/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file with these bytes, valid until the next call. */
static inline const char *fuzz_file(const void *bytes, size_t size)
{
	static char path[32];
	static int fd = -1;

	closep(&fd);
	fd = memfd_create("input", MFD_CLOEXEC);
	if (fd < 0 || !file_write_all(fd, bytes, size))
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}

/* Changes bytes near the two ends of a file, where its headers are. */
static inline void fuzz_damage(struct buffer *file, struct reader changes)
{
	while (changes.left >= 2) {
		int position = (int)reader_u8(&changes) * 2 - 256;
		uint8_t value = reader_u8(&changes);

		position += value & 1;
		file->items[(file->count + (size_t)position) % file->count] = value;
	}
}

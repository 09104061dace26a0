/* A file's bytes, for a reader that need not know whether the file is open, or here at all. */
#pragma once

#include "base/util.h"

/* A zeroed one is empty. */
struct byte_source {
	uint64_t size;
	/* All of the bytes, or false. A read that has failed may succeed later. */
	bool (*read)(void *context, uint64_t offset, void *bytes, size_t size);
	/* Optional: asks leave to hold that much more memory, or gives it back if negative. */
	bool (*reserve)(void *context, int64_t bytes);
	void (*close)(void *context); /* optional */
	void *context;
};

/* Takes over `fd`. False if that is -1. */
bool byte_source_from_fd(struct byte_source *source, int fd);
void byte_source_close(struct byte_source *source);

static inline bool byte_source_reserve(const struct byte_source *source, int64_t bytes)
{
	return !source->reserve || source->reserve(source->context, bytes);
}

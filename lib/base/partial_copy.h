/*
 * Chosen pages of a file, in memory at their own offsets. The others read as zeros and take no
 * memory. It is no mapping of the file, so it keeps no file system busy and raises no SIGBUS.
 */
#pragma once

#include "base/byte_source.h"

/* A zeroed one holds nothing. */
struct partial_copy {
	struct byte_source source; /* borrowed */
	uint8_t *bytes;
	uint8_t *is_present; /* a bit for each page */
	size_t page_size;
	int64_t reserved; /* with the source */
};

bool partial_copy_begin(struct partial_copy *copy, struct byte_source source);
void partial_copy_free(struct partial_copy *copy);
/* Adds what is missing of that range. What lies past the end of the file is left out. */
bool partial_copy_load(struct partial_copy *copy, uint64_t offset, uint64_t size);
/* False unless it holds all of the range. */
bool partial_copy_read(const struct partial_copy *copy, uint64_t offset, void *bytes, size_t size);
/* Counts memory that is held along with the copy, until that is freed. */
bool partial_copy_reserve(struct partial_copy *copy, uint64_t bytes);

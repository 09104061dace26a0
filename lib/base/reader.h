/*
 * The checked reader for all outside bytes. Integers are little-endian. Reading past the end
 * gives zeros and sets `failed` for good, so a parser checks once, after a group of reads.
 */
#pragma once

#include <endian.h>
#include <string.h>

#include "base/util.h"

struct reader {
	const uint8_t *next;
	size_t left;
	bool failed;
};

static inline struct reader reader_of(const void *bytes, size_t size)
{
	return (struct reader){ .next = bytes, .left = size };
}

/* The only way to set `failed`: a failed reader must have nothing left. */
static inline void reader_fail(struct reader *reader)
{
	reader->failed = true;
	reader->left = 0;
}

/* Returns the next `size` bytes in place, or NULL. */
static inline const uint8_t *reader_bytes(struct reader *reader, uint64_t size)
{
	const uint8_t *bytes = reader->next;

	if (reader->failed || size > reader->left) {
		reader_fail(reader);
		return NULL;
	}
	if (size) {
		reader->next += size;
		reader->left -= size;
	}
	return bytes;
}

/* The same as a reader of their own, which has failed if they are not there. */
static inline struct reader reader_part(struct reader *reader, uint64_t size)
{
	const uint8_t *bytes = reader_bytes(reader, size);

	return (struct reader){ bytes, reader->failed ? 0 : (size_t)size, reader->failed };
}

static inline uint64_t reader_integer(struct reader *reader, size_t size)
{
	const uint8_t *bytes = reader_bytes(reader, size);
	uint64_t value = 0;

	if (bytes)
		memcpy(&value, bytes, size);
	return le64toh(value);
}

static inline uint8_t reader_u8(struct reader *reader)
{
	return (uint8_t)reader_integer(reader, 1);
}

static inline uint16_t reader_u16(struct reader *reader)
{
	return (uint16_t)reader_integer(reader, 2);
}

static inline uint32_t reader_u32(struct reader *reader)
{
	return (uint32_t)reader_integer(reader, 4);
}

static inline uint64_t reader_u64(struct reader *reader)
{
	return reader_integer(reader, 8);
}

uint64_t reader_long_varint(struct reader *reader);

/* Unsigned LEB128. Most of a store is varints of one byte. */
static inline uint64_t reader_varint(struct reader *reader)
{
	if (!reader->left || *reader->next >= 0x80)
		return reader_long_varint(reader);
	reader->left--;
	return *reader->next++;
}

/* A varint that must be below `limit`; 0 if it is not. */
static inline uint32_t reader_index(struct reader *reader, size_t limit)
{
	uint64_t value = reader_varint(reader);

	if (value < limit && value <= UINT32_MAX)
		return (uint32_t)value;
	reader_fail(reader);
	return 0;
}

/* A zigzag varint. */
static inline int64_t reader_signed(struct reader *reader)
{
	uint64_t value = reader_varint(reader);

	return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

/* How many whole varints are left. */
size_t reader_count_varints(struct reader reader);
/* A varint length, then that many bytes, as a reader of their own. */
struct reader reader_blob(struct reader *reader);
/* Text up to a NUL byte, in place; "" on failure. */
const char *reader_string(struct reader *reader);

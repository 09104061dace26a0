#include "base/reader.h"

static void reader_fail(struct reader *reader)
{
	reader->failed = true;
	reader->left = 0;
}

uint64_t reader_varint(struct reader *reader)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64 && reader->left; shift += 7) {
		uint8_t byte = *reader->next++;

		reader->left--;
		if (shift == 63 && byte > 1)
			break;
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	reader_fail(reader);
	return 0;
}

uint32_t reader_index(struct reader *reader, size_t limit)
{
	uint64_t value = reader_varint(reader);

	if (value < limit && value <= UINT32_MAX)
		return (uint32_t)value;
	reader_fail(reader);
	return 0;
}

int64_t reader_signed(struct reader *reader)
{
	uint64_t value = reader_varint(reader);

	return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

struct reader reader_blob(struct reader *reader)
{
	uint64_t size = reader_varint(reader);
	const uint8_t *bytes = reader_bytes(reader, size);

	return reader->failed ? (struct reader){ .failed = true } : reader_of(bytes, size);
}

const char *reader_string(struct reader *reader)
{
	const uint8_t *end = reader->left ? memchr(reader->next, 0, reader->left) : NULL;

	if (end)
		return (const char *)reader_bytes(reader, (size_t)(end - reader->next) + 1);
	reader_fail(reader);
	return "";
}

#include "base/reader.h"

uint64_t reader_long_varint(struct reader *reader)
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

size_t reader_count_varints(struct reader reader)
{
	size_t count = 0;

	for (size_t i = 0; i < reader.left; i++)
		count += reader.next[i] < 0x80;
	return count;
}

struct reader reader_blob(struct reader *reader)
{
	return reader_part(reader, reader_varint(reader));
}

const char *reader_string(struct reader *reader)
{
	const uint8_t *end = reader->left ? memchr(reader->next, 0, reader->left) : NULL;

	if (end)
		return (const char *)reader_bytes(reader, (size_t)(end - reader->next) + 1);
	reader_fail(reader);
	return "";
}

#include "store/segment.h"

#include <fcntl.h>
#include <inttypes.h>

#define MAGIC "CAROMSEG"
#define MAGIC_SIZE 8
/* Chance gives one in 4 GiB. Each costs the reading of a head, so a file full of them is given up.
 */
#define MAX_FALSE_MARKERS 1000

void segment_name(const struct segment_header *header, char name[SEGMENT_NAME_SIZE])
{
	snprintf(name, SEGMENT_NAME_SIZE, "%010" PRIu32 "-%010" PRIu32 ".seg", header->first,
		 header->last);
}

bool segment_parse_name(const char *name, struct segment_header *header)
{
	char canonical[SEGMENT_NAME_SIZE], *end;

	*header = (struct segment_header){ .first = (uint32_t)strtoul(name, &end, 10) };
	if (*end != '-')
		return false;
	header->last = (uint32_t)strtoul(end + 1, NULL, 10);
	segment_name(header, canonical);
	return !strcmp(name, canonical) && header->first <= header->last;
}

void segment_encode_header(const struct segment_header *header, struct buffer *out)
{
	buffer_bytes(out, MAGIC, MAGIC_SIZE);
	buffer_integer(out, STORE_FORMAT_VERSION, 4);
	buffer_integer(out, header->first, 4);
	buffer_integer(out, header->last, 4);
	buffer_integer(out, header->level, 4);
}

uint32_t segment_read_header(int fd, struct segment_header *header)
{
	uint8_t bytes[SEGMENT_HEADER_SIZE];
	ssize_t size = pread(fd, bytes, sizeof(bytes), 0);
	struct reader in = reader_of(bytes, (size_t)MAX(size, 0));
	const uint8_t *magic = reader_bytes(&in, MAGIC_SIZE);
	uint32_t version = reader_u32(&in);

	if (in.failed || memcmp(magic, MAGIC, MAGIC_SIZE))
		return 0;
	if (version != STORE_FORMAT_VERSION)
		return version;
	header->first = reader_u32(&in);
	header->last = reader_u32(&in);
	header->level = reader_u32(&in);
	return in.failed ? 0 : version;
}

void segment_lock(int fd)
{
	/* Only a hint for readers, so failure does not matter. */
	(void)fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK });
}

bool segment_is_being_written(int fd)
{
	struct flock lock = { .l_type = F_RDLCK };

	return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

void segment_cursor_free(struct segment_cursor *cursor)
{
	span_free(&cursor->span);
	buffer_free(&cursor->bytes);
}

static struct reader read_bytes(struct segment_cursor *cursor, uint64_t offset, size_t size)
{
	cursor->bytes.count = 0;

	uint8_t *bytes = buffer_extend(&cursor->bytes, size);
	ssize_t got = bytes ? pread(cursor->segment->fd, bytes, size, (off_t)offset) : -1;

	return reader_of(bytes, (size_t)MAX(got, 0));
}

static uint64_t record_size(const struct segment_cursor *cursor)
{
	return (uint64_t)RECORD_PREFIX_SIZE + cursor->sizes.head + cursor->sizes.body;
}

static bool read_head(struct segment_cursor *cursor, uint64_t offset)
{
	return record_decode_prefix(read_bytes(cursor, offset, RECORD_PREFIX_SIZE),
				    &cursor->sizes) &&
	       offset + record_size(cursor) <= cursor->segment->size &&
	       record_decode_head(
		       cursor->codec,
		       read_bytes(cursor, offset + RECORD_PREFIX_SIZE, cursor->sizes.head),
		       &cursor->type, &cursor->span);
}

/* The offset of the first marker from `offset` on, or the segment's size. */
static uint64_t find_marker(struct segment_cursor *cursor, uint64_t offset)
{
	while (offset < cursor->segment->size) {
		struct reader chunk = read_bytes(cursor, offset, 4096);

		if (chunk.left < RECORD_PREFIX_SIZE)
			break;

		const uint8_t *found =
			memmem(chunk.next, chunk.left, RECORD_MARKER, RECORD_MARKER_SIZE);

		if (found)
			return offset + (uint64_t)(found - chunk.next);
		offset += chunk.left - (RECORD_MARKER_SIZE - 1);
	}
	return cursor->segment->size;
}

bool segment_next(struct segment_cursor *cursor)
{
	uint64_t offset = MAX(cursor->next_offset, SEGMENT_HEADER_SIZE);

	if (offset >= cursor->segment->size)
		return false;
	if (!read_head(cursor, offset)) {
		/* The last record's sizes may be what is wrong, so search from just after its
		 * start. */
		offset = MAX(cursor->offset, SEGMENT_HEADER_SIZE);
		do {
			offset = find_marker(cursor, offset + 1);
			if (offset >= cursor->segment->size)
				return false;
			if (cursor->false_markers > MAX_FALSE_MARKERS) {
				cursor->damaged++;
				return false;
			}
		} while (!read_head(cursor, offset) && ++cursor->false_markers);
		cursor->damaged++;
	}
	cursor->offset = offset;
	cursor->next_offset = offset + record_size(cursor);
	return true;
}

struct reader segment_packed_body(struct segment_cursor *cursor)
{
	return read_bytes(cursor, cursor->offset + RECORD_PREFIX_SIZE + cursor->sizes.head,
			  cursor->sizes.body);
}

struct profile *segment_read_profile(struct segment_cursor *cursor, struct error *error)
{
	struct reader body = segment_packed_body(cursor);

	if (!cursor->bytes.failed)
		return record_decode_profile(cursor->codec, body, error);
	error_format(error, ENOMEM, "cannot read a profile");
	return NULL;
}

bool segment_read_body(struct segment_cursor *cursor, struct buffer *plain)
{
	struct reader body = segment_packed_body(cursor);

	plain->failed |= cursor->bytes.failed;
	return record_decode_body(cursor->codec, body, plain);
}

void segment_copy_record(struct segment_cursor *cursor, struct buffer *out)
{
	struct reader record = read_bytes(cursor, cursor->offset, (size_t)record_size(cursor));

	buffer_bytes(out, record.next, record.left);
	out->failed |= record.left != record_size(cursor);
}

#include "store/segment.h"
#include "base/digest.h"

#include <fcntl.h>
#include <inttypes.h>

#define MAGIC "CAROMSEG"
#define MAGIC_SIZE 8
#define HEADER_CHECK_SIZE 3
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

/* Every later format keeps this, so that a newer header can be told from a damaged one. */
static uint32_t header_check(const uint8_t *bytes)
{
	uint64_t digest =
		digest_bytes(DIGEST_START, bytes, SEGMENT_HEADER_SIZE - HEADER_CHECK_SIZE);

	return (uint32_t)(digest >> 40 ^ digest) & 0xffffff;
}

void segment_encode_header(const struct segment_header *header, struct buffer *out)
{
	size_t start = out->count;

	buffer_bytes(out, MAGIC, MAGIC_SIZE);
	buffer_integer(out, STORE_FORMAT_VERSION, 4);
	buffer_integer(out, header->first, 4);
	buffer_integer(out, header->last, 4);
	buffer_integer(out, header->level, 1);
	buffer_integer(out, out->failed ? 0 : header_check(out->items + start), HEADER_CHECK_SIZE);
}

static bool is_one_bit_from(uint32_t number, uint32_t other)
{
	return __builtin_popcount(number ^ other) <= 1;
}

enum header_state segment_read_header(int fd, struct segment_header *header, uint32_t *version)
{
	uint8_t bytes[SEGMENT_HEADER_SIZE];
	ssize_t size = pread(fd, bytes, sizeof(bytes), 0);
	struct reader in = reader_of(bytes, (size_t)MAX(size, 0));
	uint64_t magic =
		reader_u64(&in) ^
		reader_u64(&(struct reader){ .next = (const uint8_t *)MAGIC, .left = MAGIC_SIZE });
	struct segment_header stored;

	*version = reader_u32(&in);
	stored.first = reader_u32(&in);
	stored.last = reader_u32(&in);
	stored.level = reader_u8(&in);

	uint32_t check = (uint32_t)reader_integer(&in, HEADER_CHECK_SIZE);

	if (in.failed || __builtin_popcountll(magic) > 1)
		return HEADER_ABSENT;
	if (*version > STORE_FORMAT_VERSION && check == header_check(bytes))
		return HEADER_NEWER;
	/* Format 1 has zeros there. */
	if (check == (*version == 1 ? 0 : header_check(bytes))) {
		*header = stored;
		return HEADER_SOUND;
	}
	if (is_one_bit_from(*version, check ? STORE_FORMAT_VERSION : 1) ||
	    *version <= STORE_FORMAT_VERSION)
		return HEADER_DAMAGED;
	return HEADER_STRANGE;
}

bool segment_refuse_newer(const char *path, const char *name, uint32_t version, struct error *error)
{
	return fail(error,
		    "%s%s%s has store format %" PRIu32
		    " and this release reads up to format %d; use a newer Carom",
		    path, name ? "/" : "", name ?: "", version, STORE_FORMAT_VERSION);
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
	lexicon_free(&cursor->lexicon);
	profile_free(cursor->remainder);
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
	struct record_kind kind;

	if (!record_decode_prefix(read_bytes(cursor, offset, RECORD_PREFIX_SIZE), &cursor->sizes) ||
	    offset + record_size(cursor) > cursor->segment->size)
		return false;
	if (!record_decode_head(cursor->codec,
				read_bytes(cursor, offset + RECORD_PREFIX_SIZE, cursor->sizes.head),
				&kind, &cursor->span))
		return false;
	cursor->type = kind.type;
	cursor->link = kind.link;
	cursor->is_timed = kind.is_timed;
	return true;
}

static uint64_t body_offset(const struct segment_cursor *cursor)
{
	return cursor->offset + RECORD_PREFIX_SIZE + cursor->sizes.head;
}

/* A link that does not follow the last one is left out, and a decoder then refuses it. */
static void note_link(struct segment_cursor *cursor)
{
	if (cursor->link == 1) {
		cursor->link_count = 0;
		cursor->links_read = 0;
		cursor->links_given = 0;
	}
	if (cursor->link == cursor->link_count + 1 && cursor->link <= RECORD_MAX_LINKS)
		cursor->links[cursor->link_count++] =
			(struct chain_link){ body_offset(cursor), cursor->sizes.body };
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

	profile_free(TAKE(cursor->remainder));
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
	note_link(cursor);
	return true;
}

struct reader segment_next_body(struct segment_cursor *cursor, uint32_t *had, uint32_t *link)
{
	struct chain_link body = { body_offset(cursor), cursor->sizes.body };

	*link = cursor->link;
	if (cursor->link == cursor->link_count && *had < cursor->link_count) {
		body = cursor->links[*had];
		*link = ++*had;
	}
	return read_bytes(cursor, body.offset, body.size);
}

struct profile *segment_read_profile(struct segment_cursor *cursor, struct error *error)
{
	if (cursor->remainder)
		return TAKE(cursor->remainder);
	while (true) {
		uint32_t link;
		struct reader body = segment_next_body(cursor, &cursor->links_read, &link);

		if (cursor->bytes.failed) {
			error_format(error, ENOMEM, "cannot read a profile");
			return NULL;
		}

		struct profile *profile =
			record_decode_linked(cursor->codec, &cursor->lexicon, link, body, error);

		if (link == cursor->link || (!profile && error->code))
			return profile;
		profile_free(profile);
	}
}

bool segment_read_body(struct segment_cursor *cursor, struct buffer *plain)
{
	struct reader body = read_bytes(cursor, body_offset(cursor), cursor->sizes.body);

	plain->failed |= cursor->bytes.failed;
	return record_decode_body(cursor->codec, body, plain);
}

void segment_copy_record(struct segment_cursor *cursor, struct buffer *out)
{
	struct reader record = read_bytes(cursor, cursor->offset, (size_t)record_size(cursor));

	buffer_bytes(out, record.next, record.left);
	out->failed |= record.left != record_size(cursor);
}

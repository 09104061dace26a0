#include "perfdata/stream.h"

#include <inttypes.h>
#include <zstd.h>

#include "perf/records.h"

#define MAGIC_SIZE 8
#define PIPE_HEADER_SIZE 16
#define FILE_HEADER_SIZE 104
#define FEATURE_COUNT 256
#define LAST_FEATURE_WITHOUT_CONTENTS 19
#define SECTION_SIZE 16
#define RECORD_HEADER_SIZE sizeof(struct perf_event_header)
#define MAX_RECORD_SIZE UINT16_MAX
#define MAX_SECTION_SIZE (256 << 20)
#define UPDATE_NAME 2

/* Those that perf adds to the kernel's. */
enum {
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
};

struct section {
	uint64_t offset, size;
};

struct perf_stream {
	FILE *file, *copy;
	struct perf_header *header;
	uint64_t position, end, file_size;
	struct error damage; /* to report at the end, if it has a code */
	uint8_t record[MAX_RECORD_SIZE];

	/* All compressed records are one zstd stream, cut with no regard to the records inside. */
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer packed;
	bool may_unpack_more;
	size_t plain_start, plain_end;
	uint8_t plain[4 * MAX_RECORD_SIZE];
};

void perf_stream_free(struct perf_stream *stream)
{
	if (!stream)
		return;
	fclosep(&stream->copy);
	ZSTD_freeDCtx(stream->zstd);
	free(stream);
}

uint64_t perf_stream_position(const struct perf_stream *stream)
{
	return stream->position;
}

static bool read_bytes(struct perf_stream *stream, void *bytes, size_t size, struct error *error)
{
	size_t count = fread(bytes, 1, size, stream->file);

	stream->position += count;
	if (ferror(stream->file))
		return fail_errno(error, "reading it failed");
	return count == size ||
	       fail_damaged(error, "it is cut short at byte %" PRIu64, stream->position);
}

static bool seek(struct perf_stream *stream, uint64_t position, struct error *error)
{
	stream->position = position;
	if (position > stream->file_size)
		return fail_damaged(error, "it is cut short at byte %" PRIu64, stream->file_size);
	return fseeko(stream->file, (off_t)position, SEEK_SET) == 0 ||
	       fail_errno(error, "reading it failed");
}

static struct section read_place(struct reader *fields)
{
	uint64_t offset = reader_u64(fields);

	return (struct section){ offset, reader_u64(fields) };
}

static bool read_section(struct perf_stream *stream, struct section section, struct buffer *bytes,
			 struct error *error)
{
	bytes->count = 0;
	if (section.size > MIN(stream->file_size, MAX_SECTION_SIZE))
		return fail_damaged(error, "its header is damaged or cut short");
	if (!section.size)
		return true;
	if (!buffer_extend(bytes, (size_t)section.size))
		return fail_memory(error);
	return seek(stream, section.offset, error) &&
	       read_bytes(stream, bytes->items, bytes->count, error);
}

static bool read_events(struct perf_stream *stream, struct section section, uint64_t entry_size,
			struct error *error)
{
	CLEANUP(buffer_free) struct buffer entries = { 0 };
	CLEANUP(buffer_free) struct buffer ids = { 0 };

	if (!read_section(stream, section, &entries, error))
		return false;
	for (struct reader rest = reader_of(entries.items, entries.count); rest.left;) {
		struct reader attr = reader_part(&rest, entry_size - SECTION_SIZE);

		if (!read_section(stream, read_place(&rest), &ids, error) ||
		    !perf_header_add_event(stream->header, attr, reader_of(ids.items, ids.count),
					   error))
			return false;
	}
	return true;
}

/* After the records comes the place of each feature whose bit is set. */
static bool read_features(struct perf_stream *stream, const uint8_t *bits, struct error *error)
{
	CLEANUP(buffer_free) struct buffer bytes = { 0 };
	struct section entry = { stream->end, SECTION_SIZE };

	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		if (!(bits[feature / 8] >> feature % 8 & 1))
			continue;
		if (!read_section(stream, entry, &bytes, error))
			return false;

		struct reader place = reader_of(bytes.items, bytes.count);

		if (!read_section(stream, read_place(&place), &bytes, error) ||
		    !perf_header_add_feature(stream->header, feature,
					     reader_of(bytes.items, bytes.count), error))
			return false;
		entry.offset += SECTION_SIZE;
	}
	return true;
}

/* The build IDs are at the far end of the file form, and are needed first. */
static bool copy_to_file(struct perf_stream *stream, struct error *error)
{
	size_t count = PIPE_HEADER_SIZE;

	stream->copy = tmpfile();
	while (stream->copy && count && fwrite(stream->record, 1, count, stream->copy) == count)
		count = fread(stream->record, 1, sizeof(stream->record), stream->file);
	if (count || ferror(stream->file) || fseeko(stream->copy, 0, SEEK_END) < 0)
		return fail_errno(error, "copying it from the pipe to a file in /tmp failed");
	stream->file = stream->copy;
	return true;
}

static bool open_file_form(struct perf_stream *stream, struct error *error)
{
	uint8_t bytes[FILE_HEADER_SIZE - PIPE_HEADER_SIZE];
	struct reader fields = reader_of(bytes, sizeof(bytes));

	if (fseeko(stream->file, 0, SEEK_END) < 0 && !copy_to_file(stream, error))
		return false;
	stream->file_size = (uint64_t)ftello(stream->file);
	if (!seek(stream, PIPE_HEADER_SIZE, error) ||
	    !read_bytes(stream, bytes, sizeof(bytes), error))
		return false;

	uint64_t entry_size = reader_u64(&fields);
	struct section events = read_place(&fields), data = read_place(&fields);

	read_place(&fields); /* no longer used */
	if (!read_events(stream, events, entry_size, error))
		return false;
	stream->end = data.size ? data.offset + data.size : UINT64_MAX;
	if (!data.size)
		(void)fail_damaged(
			&stream->damage,
			"perf did not finish it: it was killed, ran out of space or is still running");
	else if (!read_features(stream, fields.next, &stream->damage) &&
		 stream->damage.code != PERF_DAMAGED)
		return *error = stream->damage, false;
	return seek(stream, data.offset, error);
}

static bool check_magic(const uint8_t *bytes, size_t size, struct error *error)
{
	static const struct {
		const char *magic, *reason;
	} others[] = {
		{ "2ELIFREP",
		  "it is from a big-endian machine, and Carom reads only little-endian recordings" },
		{ "PERFFILE",
		  "it has version 1 of the format (PERFFILE), from before Linux 3.4; record with a newer perf" },
		{ "\x1f\x8b", "it is a gzip file; try 'zcat FILE | carom import -'" },
		{ "\xfd\x37zXZ", "it is an xz file; try 'xzcat FILE | carom import -'" },
		{ "\x28\xb5\x2f\xfd", "it is a zstd file; try 'zstdcat FILE | carom import -'" },
		{ "BZh",
		  "it is a bzip2 file; if 'perf archive' made it, unpack it into ~/.debug and import the perf.data itself" },
	};

	if (!size)
		return fail(error, "it is empty");
	if (!memcmp(bytes, "PERFILE2", MIN(size, MAGIC_SIZE)))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (!memcmp(bytes, others[i].magic, strlen(others[i].magic)))
			return fail(error, "%s", others[i].reason);
	return fail(error, "it is not a perf.data file; give the one that 'perf record' wrote");
}

static bool open_either_form(struct perf_stream *stream, struct error *error)
{
	bool is_whole = read_bytes(stream, stream->record, PIPE_HEADER_SIZE, error);
	struct reader rest = reader_of(stream->record + MAGIC_SIZE, sizeof(uint64_t));
	uint64_t header_size = reader_u64(&rest);

	if (ferror(stream->file) || !check_magic(stream->record, (size_t)stream->position, error) ||
	    !is_whole)
		return false;
	stream->end = UINT64_MAX;
	if (header_size == PIPE_HEADER_SIZE)
		return true;
	return header_size >= FILE_HEADER_SIZE ? open_file_form(stream, error)
					       : fail_damaged(error, "its header is damaged");
}

struct perf_stream *perf_stream_open(FILE *file, struct perf_header *header, struct error *error)
{
	CLEANUP(perf_stream_freep) struct perf_stream *stream = calloc(1, sizeof(*stream));

	if (stream)
		stream->zstd = ZSTD_createDCtx();
	if (!stream || !stream->zstd) {
		(void)fail_memory(error);
		return NULL;
	}
	stream->file = file;
	stream->header = header;
	return open_either_form(stream, error) ? TAKE(stream) : NULL;
}

static size_t size_of_record(const uint8_t *header)
{
	struct reader size = reader_of(header + offsetof(struct perf_event_header, size), 2);

	return reader_u16(&size);
}

static bool fail_at_record(uint64_t position, struct error *error)
{
	return fail_damaged(error, "it is damaged near byte %" PRIu64, position);
}

/* Leaves `record` empty if more must be read from the file first. */
static bool next_unpacked(struct perf_stream *stream, struct reader *record, struct error *error)
{
	for (;;) {
		const uint8_t *next = stream->plain + stream->plain_start;
		size_t left = stream->plain_end - stream->plain_start;

		if (left >= RECORD_HEADER_SIZE && left >= size_of_record(next)) {
			*record = reader_of(next, size_of_record(next));
			stream->plain_start += record->left;
			return record->left >= RECORD_HEADER_SIZE ||
			       fail_at_record(stream->position, error);
		}
		if (!stream->may_unpack_more)
			return true;

		ZSTD_outBuffer out = { memmove(stream->plain, next, left), sizeof(stream->plain),
				       left };

		if (ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &stream->packed)))
			return fail_at_record(stream->position, error);
		stream->plain_start = 0;
		stream->plain_end = out.pos;
		stream->may_unpack_more =
			stream->packed.pos < stream->packed.size || out.pos == out.size;
	}
}

static bool next_stored(struct perf_stream *stream, struct reader *record, struct error *error)
{
	uint64_t start = stream->position;

	if (start == stream->end)
		return true;
	if (!read_bytes(stream, stream->record, RECORD_HEADER_SIZE, error))
		return stream->position == start && stream->end == UINT64_MAX &&
		       !ferror(stream->file);

	size_t size = size_of_record(stream->record);

	if (size < RECORD_HEADER_SIZE || size > stream->end - start)
		return fail_at_record(start, error);
	*record = reader_of(stream->record, size);
	return read_bytes(stream, stream->record + RECORD_HEADER_SIZE, size - RECORD_HEADER_SIZE,
			  error);
}

static bool skip(struct perf_stream *stream, uint64_t size, struct error *error)
{
	uint8_t ignored[4096];

	for (size_t step; (step = (size_t)MIN(size, sizeof(ignored))); size -= step)
		if (!read_bytes(stream, ignored, step, error))
			return false;
	return true;
}

static bool take_event(struct perf_header *header, struct reader body, struct error *error)
{
	struct reader start = body;

	reader_u32(&start);

	struct reader attr = reader_part(&body, reader_u32(&start));

	return perf_header_add_event(header, attr, body, error);
}

static void take_update(struct perf_header *header, struct reader body)
{
	uint64_t kind = reader_u64(&body), id = reader_u64(&body);

	if (kind == UPDATE_NAME)
		perf_header_name_event(header, id, reader_string(&body));
}

static bool take_own_record(struct perf_stream *stream, struct reader record, struct error *error)
{
	struct reader body = record;
	uint64_t feature;

	reader_bytes(&body, RECORD_HEADER_SIZE);
	switch (record_type(record)) {
	case RECORD_ATTR:
		return take_event(stream->header, body, error);
	case RECORD_TRACING_DATA:
		return skip(stream, reader_u32(&body), error);
	case RECORD_BUILD_ID:
		return perf_header_add_build_id(stream->header, &record, error);
	case RECORD_AUXTRACE:
		return fail(error, TRACE_REFUSAL);
	case RECORD_EVENT_UPDATE:
		take_update(stream->header, body);
		return true;
	case RECORD_FEATURE:
		feature = reader_u64(&body);
		/* The list ends with an empty one, numbered as the next that its perf did not know.
		 */
		if (!body.left && feature > LAST_FEATURE_WITHOUT_CONTENTS)
			return true;
		return perf_header_add_feature(stream->header, feature, body, error);
	case RECORD_COMPRESSED2:
		body = reader_part(&body, reader_u64(&body));
		/* fall through */
	case RECORD_COMPRESSED:
		if (body.failed || record.next != stream->record)
			return fail_at_record(stream->position, error);
		stream->packed = (ZSTD_inBuffer){ body.next, body.left, 0 };
		stream->may_unpack_more = true;
		return true;
	default:
		return true;
	}
}

static bool finish(const struct perf_stream *stream, struct error *error)
{
	if (stream->damage.code)
		return *error = stream->damage, false;
	return stream->plain_start == stream->plain_end ||
	       fail_damaged(error, "its last compressed record is cut short");
}

bool perf_stream_next(struct perf_stream *stream, struct reader *record, struct error *error)
{
	for (;;) {
		*record = reader_of(NULL, 0);
		if (!next_unpacked(stream, record, error))
			return false;
		if (!record->left && !next_stored(stream, record, error))
			return stream->damage.code && finish(stream, error);
		if (!record->left)
			return finish(stream, error);

		uint32_t type = record_type(*record);

		if (!type)
			return fail_at_record(stream->position, error);
		if (type < RECORD_ATTR || type == PERF_RECORD_ROUND)
			return true;
		if (!take_own_record(stream, *record, error))
			return false;
	}
}

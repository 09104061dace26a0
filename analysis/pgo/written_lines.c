#include "pgo/written_lines.h"

#include "pgo/writers.h"

#define SUMMARY_COUNTERS 5
#define SUMMARY_ROW_SIZE 20
#define TARGET_SIZE 20
#define SECTION_HEAD_SIZE 8

void written_lines_free(struct written_lines *lines)
{
	intern_free(&lines->names);
	vec_free(&lines->all);
}

struct afdo_reader {
	struct reader in;
	unsigned version;
	struct written_lines *lines;
};

/* Our files have each name once, so their numbers stay. */
static void read_names(struct afdo_reader *reader)
{
	struct reader *in = &reader->in;

	reader_bytes(in, SECTION_HEAD_SIZE);
	if (reader->version >= 3 && reader_u32(in))
		reader_fail(in);
	for (uint32_t id = 0, count = reader_u32(in); id < count && !in->failed; id++) {
		struct reader text =
			reader_part(in, (uint64_t)reader_u32(in) * (reader->version == 1 ? 4 : 1));

		if (intern_add_string(&reader->lines->names, reader_string(&text)) != id ||
		    text.failed)
			reader_fail(in);
		if (reader->version >= 3)
			reader_u32(in);
	}
}

static void read_instance(struct afdo_reader *reader, unsigned depth)
{
	struct reader *in = &reader->in;
	struct written_line line = { .function = reader_u32(in) };
	uint32_t line_count = reader_u32(in);
	uint32_t call_count = reader_u32(in);

	if (line.function >= reader->lines->names.count || depth == MAX_INLINE_DEPTH)
		reader_fail(in);
	for (uint32_t i = 0; i < line_count && !in->failed; i++) {
		line.offset = reader_u32(in) >> 16;

		uint64_t targets = reader_u32(in);

		line.count = reader_u64(in);
		reader_bytes(in, targets * TARGET_SIZE);
		if (!vec_push(&reader->lines->all, line))
			reader_fail(in);
	}
	for (uint32_t i = 0; i < call_count && !in->failed; i++) {
		reader_u32(in);
		read_instance(reader, depth + 1);
	}
}

static bool read_afdo(struct written_lines *lines, struct reader after_magic)
{
	struct afdo_reader reader = { .in = after_magic, .lines = lines };
	struct reader *in = &reader.in;

	reader.version = reader_u32(in);
	reader_u32(in);
	if (reader.version < 1 || reader.version > 3)
		return false;
	if (reader.version == 3) {
		reader_bytes(in, 4 + 8 * SUMMARY_COUNTERS);
		reader_bytes(in, (uint64_t)(uint32_t)reader_u64(in) * SUMMARY_ROW_SIZE);
	}
	read_names(&reader);
	reader_bytes(in, SECTION_HEAD_SIZE);
	for (uint32_t i = 0, count = reader_u32(in); i < count && !in->failed; i++) {
		reader_bytes(in, reader.version == 3 ? 16 : 8);
		read_instance(&reader, 0);
	}
	return !in->failed;
}

/* "NAME:COUNT", or with two counts. */
static bool take_name(struct written_lines *lines, char *text, unsigned counts, uint32_t *name)
{
	for (unsigned i = 0; i < counts; i++) {
		char *colon = strrchr(text, ':');

		if (!colon)
			return false;
		*colon = 0;
	}
	*name = intern_add_string(&lines->names, text);
	return !lines->names.failed;
}

/* A line's depth is its indent, and `open` has the function at each lesser one. */
static bool read_text_line(struct written_lines *lines, char *text, uint32_t *open,
			   size_t *open_count)
{
	size_t depth = strspn(text, " ");
	char *rest = strstr(text, ": ");

	if (depth > *open_count || (depth && !rest))
		return false;
	if (depth && rest[2] >= '0' && rest[2] <= '9')
		return vec_push(&lines->all,
				(struct written_line){ open[depth - 1],
						       (uint32_t)strtoul(text, NULL, 10),
						       strtoull(rest + 2, NULL, 10) });
	*open_count = depth + 1;
	return depth < MAX_INLINE_DEPTH &&
	       take_name(lines, depth ? rest + 2 : text, depth ? 1 : 2, &open[depth]);
}

static bool read_text(struct written_lines *lines, struct reader bytes)
{
	CLEANUP(freep) char *text = strndup((const char *)bytes.next, bytes.left);
	uint32_t open[MAX_INLINE_DEPTH];
	size_t open_count = 0;
	char *rest;

	if (!text || strlen(text) != bytes.left)
		return false;
	for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest))
		if (*line != '#' && !read_text_line(lines, line, open, &open_count))
			return false;
	return true;
}

bool written_lines_read(struct written_lines *lines, struct reader bytes)
{
	struct reader rest = bytes;

	if (!bytes.left)
		return false;
	return (reader_u32(&rest) == AFDO_MAGIC ? read_afdo(lines, rest)
						: read_text(lines, bytes)) &&
	       lines->all.count;
}

/* Reads LLVM's raw and text profiles back, for the joined report. */
#include <ctype.h>

#include "base/file.h"
#include "base/text.h"
#include "counter_files/harvest.h"
#include "counter_files/names.h"
#include "counter_files/text_flags.h"
#include "counters/llvm_read.h"
#include "counters/read.h"
#include "counters/reading.h"

#define INDEXED_MAGIC \
	"\xff"        \
	"lprofi\x81"
#define GCDA_MAGIC "adcg"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool read_bytes(void *context, uint64_t address, void *bytes, size_t size)
{
	const struct buffer *file = context;

	if (address > file->count || size > file->count - address)
		return false;
	memcpy(bytes, file->items + address, size);
	return true;
}

static struct address_range next_part(const struct buffer *file, struct reader *in, uint64_t count,
				      size_t size, uint64_t padding)
{
	struct address_range range = { file->count - in->left, MIN(count, file->count + 1) * size };

	reader_bytes(in, range.size);
	reader_bytes(in, padding);
	return range;
}

static void skip_values(const struct counter_shape *shape, struct reader *in)
{
	vec_for_each(function, &shape->functions)
		if (shape_run(shape, function, RUN_LLVM_TARGETS).count ||
		    shape_run(shape, function, RUN_LLVM_SIZES).count ||
		    shape_run(shape, function, RUN_LLVM_VTABLES).count)
			reader_bytes(in, reader_u32(in) - 4U);
}

/* The file stands in for memory. Its records point to where the counters were in the process. */
static bool read_raw(struct buffer *file, struct reader *in, struct counters *counters,
		     struct error *error)
{
	struct memory memory = { .read = read_bytes, .context = file };
	struct llvm_header header;

	if (!llvm_header_decode(in, &header))
		return fail(error, "it is not a raw profile of version %d to %d",
			    LLVM_FIRST_VERSION, LLVM_LAST_VERSION);

	struct llvm_layout layout = { llvm_version_number(header.version),
				      header.magic == LLVM_MAGIC_64 ? 8 : 4 };
	struct llvm_sections at = { .word_size = layout.word_size,
				    .version = header.version,
				    .skips_values = true };
	struct reader ids = *in;

	reader_bytes(in, header.ids_size);
	at.records = next_part(file, in, header.record_count, llvm_record_size(layout),
			       header.before_counters);
	at.counters =
		next_part(file, in, header.counter_count,
			  header.version & LLVM_FLAG_SINGLE_BYTE ? 1 : 8, header.after_counters);
	at.bitmap = next_part(file, in, header.bitmap_size, 1, header.after_bitmap);
	next_part(file, in, header.uniform_count, 8, header.after_uniform);
	at.names = next_part(file, in, header.names_size, 1, -header.names_size % 8);
	next_part(file, in, header.vtable_count, layout.word_size == 8 ? 24 : 16, 0);
	next_part(file, in, header.vtable_names_size, 1, -header.vtable_names_size % 8);
	if (in->failed)
		return fail(error, "it is cut short");

	uint64_t base = layout.version >= 8 ? at.records.start : 0;
	uint64_t counters_start = word_value(base + header.counters_delta, layout.word_size);
	uint64_t bitmap_start = word_value(base + header.bitmap_delta, layout.word_size);

	at.counter_bias = at.counters.start - counters_start;
	at.counters.start = counters_start;
	at.bitmap_bias = at.bitmap.start - bitmap_start;
	at.bitmap.start = bitmap_start;
	if (!llvm_read(&(struct loaded_object){ .memory = &memory }, &at, counters, error))
		return false;
	/* Continuous mode writes no values, and nothing follows them. */
	skip_values(&counters->shape, in);

	uint64_t id_size = header.ids_size ? reader_u64(&ids) : 0;

	if (id_size && id_size <= MIN(BUILD_ID_MAX_SIZE, ids.left)) {
		counters->shape.identity_kind = IDENTITY_BUILD_ID;
		counters->shape.identity.size = (uint8_t)id_size;
		memcpy(counters->shape.identity.bytes, ids.next, (size_t)id_size);
	}
	return true;
}

/* Skips comments. "" between functions, and NULL at the end. */
static const char *next_line(char **rest)
{
	for (char *line; (line = strsep(rest, "\n"));)
		if (*(line = text_trim(line)) != '#')
			return line;
	return NULL;
}

static bool next_number(char **rest, uint64_t *number)
{
	const char *line = next_line(rest);
	char *end;

	if (!line || !isdigit((unsigned char)*line))
		return false;
	*number = strtoull(line, &end, strncmp(line, "0x", 2) ? 10 : 16);
	return !*end;
}

static bool read_text_function(const char *name, char **rest, struct counters *counters)
{
	struct counter_shape *shape = &counters->shape;
	struct counted_function function = { .id = llvm_name_hash(name, strlen(name)) };
	struct cell cell = { .rule = shape->counter_size == 1 ? CELL_BITS : CELL_SUM };
	uint64_t count;

	if (!next_number(rest, &function.hash) || !next_number(rest, &count) || count > UINT32_MAX)
		return false;
	/* A chunk of one name, not compressed. */
	buffer_varint(&shape->names, strlen(name));
	buffer_varint(&shape->names, 0);
	buffer_bytes(&shape->names, name, strlen(name));
	shape_add_function(shape, function);
	for (cell.slot = shape_add_run(shape, RUN_COUNTERS, cell.rule, (uint32_t)count); count;
	     count--, cell.slot++) {
		if (!next_number(rest, &cell.count))
			return false;
		counts_append(&counters->counts, cell);
	}
	for (const char *line = name; line && *line;)
		line = next_line(rest);
	return true;
}

static bool read_text(struct buffer *file, struct counters *counters, struct error *error)
{
	struct counter_shape *shape = &counters->shape;
	char *rest = (char *)buffer_text(file);

	*shape = (struct counter_shape){ .family = FAMILY_LLVM, .counter_size = 8 };
	if (!strncmp(rest, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		rest += strlen(BYTE_ORDER_MARK);
	for (const char *line; (line = next_line(&rest));) {
		for (size_t i = 0; i < ARRAY_SIZE(llvm_text_flags); i++)
			if (!strcasecmp(line, llvm_text_flags[i].line))
				shape->version |= llvm_text_flags[i].flags;
		if (shape->version & LLVM_FLAG_SINGLE_BYTE)
			shape->counter_size = 1;
		if (*line && *line != ':' && !read_text_function(line, &rest, counters))
			return fail(
				error,
				"it is not an instrumentation profile in LLVM's raw or text format, or is damaged near '%.60s'",
				line);
	}
	return finish_reading(counters, error);
}

static bool starts_with(const struct buffer *file, const char *magic)
{
	return file->count >= strlen(magic) && !memcmp(file->items, magic, strlen(magic));
}

static bool read_parts(const char *path, struct buffer *file, struct harvest *harvest,
		       struct error *error)
{
	struct reader in = reader_of(file->items, file->count);
	bool is_raw = starts_with(file, "\x81rforpl") || starts_with(file, "\x81Rforpl");

	while (in.left) {
		CLEANUP(counters_free) struct counters counters = { 0 };

		if (!(is_raw ? read_raw(file, &in, &counters, error)
			     : read_text(file, &counters, error)))
			return false;
		counters.shape.path = strdup(path);
		if (!counters.shape.path)
			return fail_memory(error);
		if (counters.shape.functions.count && !harvest_take(harvest, &counters, error))
			return false;
		while (in.left && (!is_raw || !*in.next))
			reader_u8(&in);
	}
	return harvest->objects.count ||
	       fail(error,
		    "it holds no counts; if its program is still running, use 'carom counters --pid'");
}

bool harvest_profile(const char *path, struct harvest *harvest, struct error *error)
{
	CLEANUP(buffer_free) struct buffer file = { 0 };

	if (!file_read(&file, "%s", path))
		return fail_errno(error, "cannot read %s", path);
	if (starts_with(&file, INDEXED_MAGIC))
		return fail(
			error,
			"%s is an indexed profile; convert it with 'llvm-profdata merge --text'",
			path);
	if (starts_with(&file, GCDA_MAGIC))
		return fail(
			error,
			"%s does not say which program it is of; for GCC give a store, as 'carom counters --format store' makes",
			path);
	return read_parts(path, &file, harvest, error) ||
	       fail(error, "%s: %s", path, error->message);
}

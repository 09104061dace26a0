/*
 * Layouts are those of libgcc/libgcov.h. Each object file has a gcov_info in .data. It starts with
 * the compiler's version and its functions point back at it, which identifies it without symbols.
 */
#include "counters/gcc_read.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>

#include "counters/reading.h"

#define MAX_KINDS 10
#define MAX_FUNCTIONS (1 << 22)
#define MAX_RUN_LENGTH (1 << 24)
/* In words: further than any release puts the list of functions. */
#define MAX_INFO_WORDS 32

/* In the order of gcc/gcov-counter.def. */
static const uint8_t rules[MAX_KINDS] = {
	CELL_SUM,   /* arcs */
	CELL_SUM,   /* intervals */
	CELL_SUM,   /* powers of two */
	CELL_VALUE, /* most frequent values */
	CELL_VALUE, /* indirect calls */
	CELL_SUM,   /* averages */
	CELL_BITS,  /* alignments */
	CELL_FIRST, /* order of first calls */
	CELL_BITS,  /* conditions */
	CELL_BITS,  /* paths */
};

/* Steps through a structure in memory, aligning each member as the compiler does. */
struct cursor {
	const struct loaded_object *object;
	uint64_t address;
	bool failed;
};

static uint64_t next_integer(struct cursor *cursor, unsigned size)
{
	uint64_t value = 0;

	cursor->address = roundup(cursor->address, size);
	cursor->failed =
		cursor->failed || !object_read(cursor->object, cursor->address, &value, size);
	cursor->address += size;
	return cursor->failed ? 0 : le64toh(value);
}

static uint32_t next_u32(struct cursor *cursor)
{
	return (uint32_t)next_integer(cursor, 4);
}

static uint64_t next_pointer(struct cursor *cursor)
{
	return next_integer(cursor, elf_word_size(cursor->object->file));
}

static uint64_t pointer_at(const struct loaded_object *object, uint64_t address)
{
	return next_pointer(&(struct cursor){ object, address, false });
}

unsigned gcc_release(uint32_t version)
{
	int tens = (uint8_t)(version >> 24), units = (uint8_t)(version >> 16);
	int minor = (uint8_t)(version >> 8), phase = (uint8_t)version;

	return tens >= 'A' && tens <= 'E' && isdigit(units) && isdigit(minor) && phase >= ' ' &&
			       phase < 0x7f
		       ? (unsigned)((tens - 'A') * 10 + units - '0')
		       : 0;
}

struct info {
	uint64_t address, name, functions;
	struct counted_unit unit;
	unsigned kinds; /* a bit for each that is in use */
};

static bool read_info(const struct loaded_object *object, uint64_t address, struct info *info)
{
	struct cursor cursor = { object, address, false };

	*info = (struct info){ .address = address, .unit.version = next_u32(&cursor) };

	unsigned release = gcc_release(info->unit.version);

	next_pointer(&cursor);
	info->unit.stamp = next_u32(&cursor);
	info->unit.checksum = release >= 12 ? next_u32(&cursor) : 0;
	info->name = next_pointer(&cursor);
	for (unsigned kind = 0; kind < 8U + (release >= 14) + (release >= 15); kind++)
		info->kinds |= (next_pointer(&cursor) != 0) << kind;
	info->unit.function_count = next_u32(&cursor);
	info->functions = next_pointer(&cursor);
	return !cursor.failed && info->unit.function_count <= MAX_FUNCTIONS;
}

static bool owns_a_function(const struct loaded_object *object, const struct info *info)
{
	struct cursor list = { object, info->functions, false };

	for (uint32_t i = 0; i < info->unit.function_count && !list.failed; i++)
		if (pointer_at(object, next_pointer(&list)) == info->address)
			return true;
	return false;
}

/* Whatever the release: some member leads to a list whose first function points back. */
static bool is_some_info(const struct loaded_object *object, uint64_t address)
{
	struct cursor members = { object, address, false };

	for (int i = 0; i < MAX_INFO_WORDS; i++)
		if (pointer_at(object, pointer_at(object, next_pointer(&members))) == address)
			return true;
	return false;
}

static bool read_name(const struct loaded_object *object, uint64_t address, struct buffer *names)
{
	char letter = 1;

	for (size_t i = 0; letter && i < PATH_MAX; i++) {
		if (!object_read(object, address + i, &letter, 1))
			return false;
		buffer_bytes(names, &letter, 1);
	}
	return !letter;
}

/* A site is three counters: its total, its length and its list. */
static bool add_run(const struct loaded_object *object, unsigned kind, uint32_t length,
		    uint64_t address, struct counters *counters)
{
	unsigned word_size = counters->shape.word_size;
	bool is_sites = rules[kind] == CELL_VALUE, ok = true;
	uint32_t count = is_sites ? length / 3 : length;
	uint32_t slot = shape_add_run(&counters->shape, kind, rules[kind], count);

	for (uint32_t i = 0; ok && i < count; i++) {
		uint64_t words[3] = { 0 };
		size_t size = is_sites ? sizeof(words) : sizeof(*words);

		ok = memory_read(object->memory, address + (uint64_t)i * size, words, size);
		counts_append(&counters->counts,
			      (struct cell){ .slot = slot + i,
					     .rule = is_sites ? CELL_SUM : rules[kind],
					     .count = le64toh(words[0]) });
		/* A 32-bit pointer may have been widened with its sign. */
		ok = ok && read_value_list(object->memory, word_size,
					   word_size == 4 ? (uint32_t)le64toh(words[2])
							  : le64toh(words[2]),
					   slot + i, &counters->counts);
	}
	return ok;
}

static bool add_function(const struct loaded_object *object, const struct info *info,
			 uint64_t address, struct counters *counters)
{
	struct counter_shape *shape = &counters->shape;
	struct cursor cursor = { object, address, false };
	struct counted_function function = { 0 };
	bool is_whole = true;

	/* The linker keeps one copy of an inline function, which one object file owns. */
	if (!address || next_pointer(&cursor) != info->address) {
		shape_add_function(shape, function);
		return !cursor.failed;
	}
	function.id = next_u32(&cursor);
	function.hash = next_u32(&cursor);
	function.hash |= (uint64_t)next_u32(&cursor) << 32;
	shape_add_function(shape, function);
	for (unsigned kind = 0; kind < MAX_KINDS && !shape->failed; kind++) {
		if (!(info->kinds >> kind & 1))
			continue;
		cursor.address = roundup(cursor.address, shape->word_size);

		uint32_t length = next_u32(&cursor);
		uint64_t values = next_pointer(&cursor);

		if (cursor.failed || length > MAX_RUN_LENGTH)
			return false;
		if (kind == RUN_COUNTERS)
			shape->functions.items[shape->functions.count - 1].address =
				values - object->bias;
		is_whole &= add_run(object, kind, length, values, counters);
	}
	finish_function(counters, is_whole);
	return true;
}

static bool add_unit(const struct loaded_object *object, struct info *info,
		     struct counters *counters)
{
	struct counter_shape *shape = &counters->shape;
	struct cursor list = { object, info->functions, false };

	info->unit.name = (uint32_t)shape->names.count;
	info->unit.first_function = (uint32_t)shape->functions.count;
	shape->failed |= !vec_push(&shape->units, info->unit);
	if (!read_name(object, info->name, &shape->names))
		return false;
	for (uint32_t i = 0; i < info->unit.function_count; i++)
		if (!add_function(object, info, next_pointer(&list), counters) || list.failed)
			return false;
	return true;
}

static bool try_address(const struct loaded_object *object, uint64_t address, unsigned release,
			struct counters *counters, struct error *error)
{
	struct info info;

	if (release >= GCC_FIRST_RELEASE && release <= GCC_LAST_RELEASE &&
	    read_info(object, address, &info) && owns_a_function(object, &info))
		return add_unit(object, &info, counters) ||
		       fail(error, "the description of its counters at %#" PRIx64 " is damaged",
			    address);
	return !is_some_info(object, address) ||
	       fail(error,
		    "its counters are from GCC %u, in a layout that Carom does not know; it reads those of GCC %d to %d",
		    release, GCC_FIRST_RELEASE, GCC_LAST_RELEASE);
}

bool gcc_read(const struct loaded_object *object, struct counters *counters, struct error *error)
{
	unsigned word_size = elf_word_size(object->file);
	uint32_t chunk[2048];
	GElf_Shdr data;

	if (!gelf_getshdr(elf_file_section(object->file, ".data"), &data) ||
	    data.sh_type != SHT_PROGBITS)
		return true;
	counters->shape.family = FAMILY_GCC;
	counters->shape.word_size = (uint8_t)word_size;
	counters->shape.counter_size = 8;
	/* The file is searched, so that the memory of other programs and libraries stays untouched.
	 */
	for (uint64_t at = -data.sh_addr % word_size; at < data.sh_size; at += sizeof(chunk)) {
		size_t size = elf_file_read(object->file, data.sh_offset + at, chunk,
					    (size_t)MIN(sizeof(chunk), data.sh_size - at));

		if (!size)
			break;
		for (size_t i = 0; i < size / 4; i += word_size / 4) {
			unsigned release = gcc_release(le32toh(chunk[i]));

			if (release &&
			    !try_address(object, object->bias + data.sh_addr + at + 4 * i, release,
					 counters, error))
				return false;
		}
	}
	return finish_reading(counters, error);
}

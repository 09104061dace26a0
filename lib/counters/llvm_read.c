#include "counters/llvm_read.h"

#include <inttypes.h>

#include "counters/llvm_layout.h"
#include "counters/reading.h"

#define MAX_SECTION_SIZE (256 << 20)

struct target {
	uint64_t address, number;
};

struct reading {
	const struct loaded_object *object;
	const struct llvm_sections *sections;
	struct llvm_layout layout;
	struct buffer records, counter_bytes, bitmap;
	VEC(struct target) targets; /* by address */
	struct counter_shape *shape;
	struct counts *counts;
};

static void reading_free(struct reading *reading)
{
	buffer_free(&reading->records);
	buffer_free(&reading->counter_bytes);
	buffer_free(&reading->bitmap);
	vec_free(&reading->targets);
}

static bool read_section(const struct reading *reading, struct address_range range, uint64_t bias,
			 const char *what, struct buffer *into, struct error *error)
{
	uint64_t address = word_value(range.start + bias, reading->sections->word_size);
	const struct region *region = memory_region_at(reading->object->memory, address);

	if (range.size > MAX_SECTION_SIZE)
		return fail(error, "its %s claim to take %" PRIu64 " bytes", what, range.size);
	if (!buffer_extend(into, (size_t)range.size))
		return fail_memory(error);
	if (object_read(reading->object, address, into->items, into->count))
		return true;
	if (bias && region)
		return fail(
			error,
			"it runs in continuous mode, and its %s in %s cannot be read from memory; give that file to llvm-profdata",
			what, region->path);
	return fail(error, "its %s at %#" PRIx64 " to %#" PRIx64 " cannot be read", what, address,
		    address + range.size);
}

static bool next_record(const struct reading *reading, struct llvm_layout layout, size_t *offset,
			struct llvm_record *record)
{
	struct reader in =
		reader_of(reading->records.items + *offset, reading->records.count - *offset);

	*record = llvm_record_decode(layout, &in, reading->sections->records.start + *offset);
	*offset += llvm_record_size(layout);
	return !in.failed;
}

static bool holds(struct address_range range, uint64_t address, uint64_t count, unsigned size)
{
	uint64_t within = address - range.start;

	return within < range.size && within % size == 0 && count * size <= range.size - within;
}

/* Records of another version, read with this layout, point anywhere but at the counters. */
static bool fits(const struct reading *reading, struct llvm_layout layout, unsigned counter_size)
{
	const struct llvm_sections *sections = reading->sections;
	struct llvm_record record;
	bool uses_bitmap = false;

	for (size_t offset = 0; next_record(reading, layout, &offset, &record);) {
		uses_bitmap |= record.bitmap_size > 0;
		if (!record.counter_count ||
		    !holds(sections->counters, record.counters, record.counter_count,
			   counter_size) ||
		    (record.bitmap_size &&
		     !holds(sections->bitmap, record.bitmap, record.bitmap_size, 1)))
			return false;
	}
	/* Only the place of the bitmap's size tells versions 9 and 10 apart. */
	return reading->records.count % llvm_record_size(layout) == 0 &&
	       (uses_bitmap || !sections->bitmap.size || sections->version);
}

static bool check_version(uint64_t version, struct error *error)
{
	if (!llvm_version_is_known(version))
		return fail(
			error,
			"its raw profile version is %" PRIu32 " with the flags %#" PRIx64
			", and Carom knows the layouts of versions %d to %d; use another clang or a newer Carom",
			llvm_version_number(version), version >> 32 << 32, LLVM_FIRST_VERSION,
			LLVM_LAST_VERSION);
	return !(version & LLVM_FLAG_TEMPORAL) || !(version & LLVM_FLAG_SINGLE_BYTE) ||
	       fail(error,
		    "Carom does not read temporal profiles with single-byte counters; build with one of the two");
}

static unsigned counter_size_of(uint64_t version)
{
	return version & LLVM_FLAG_SINGLE_BYTE ? 1 : 8;
}

static bool fail_as_mixed(uint64_t version, struct error *error)
{
	return fail(
		error,
		"its records do not all have the layout of raw profile version %" PRIu32
		"; its objects come from different clang versions or modes, so rebuild them all alike",
		llvm_version_number(version));
}

static bool choose_layout(struct reading *reading, struct error *error)
{
	struct counter_shape *shape = reading->shape;
	uint64_t version = reading->sections->version;
	unsigned matches = 0;

	if (version) {
		reading->layout.version = llvm_version_number(version);
		shape->counter_size = (uint8_t)counter_size_of(version);
		return fits(reading, reading->layout, shape->counter_size) ||
		       fail_as_mixed(version, error);
	}
	for (unsigned number = LLVM_FIRST_VERSION; number <= LLVM_LAST_VERSION; number++) {
		struct llvm_layout layout = { number, reading->layout.word_size };

		if (fits(reading, layout, 1)) {
			matches +=
				llvm_layout_of(number) != llvm_layout_of(reading->layout.version);
			reading->layout = layout;
			shape->counter_size = fits(reading, layout, 8) ? 8 : 1;
		}
	}
	return matches == 1 ||
	       fail(error,
		    "its records have the layout of no single raw profile version from %d to %d; it comes from a newer clang, or from several",
		    LLVM_FIRST_VERSION, LLVM_LAST_VERSION);
}

static int compare_targets(const void *left, const void *right)
{
	return COMPARE(((const struct target *)left)->address,
		       ((const struct target *)right)->address);
}

static bool list_targets(struct reading *reading)
{
	struct llvm_record record;
	uint64_t number = 1;

	for (size_t offset = 0; next_record(reading, reading->layout, &offset, &record); number++)
		if (record.function &&
		    !vec_push(&reading->targets, (struct target){ record.function, number }))
			return false;
	vec_sort(&reading->targets, compare_targets);
	return true;
}

/* Addresses differ from process to process, so they could not be added up. */
static uint64_t target_of(const struct reading *reading, uint64_t address)
{
	const struct target *target = vec_floor(&reading->targets, address, address);
	const struct region *region = memory_region_at(reading->object->memory, address);

	if (target && target->address == address)
		return target->number;
	return LLVM_TARGET_ELSEWHERE |
	       (region ? region_hash(region, region->offset + (address - region->start)) : address);
}

static void add_counters(struct reading *reading, const struct llvm_record *record)
{
	unsigned size = reading->shape->counter_size;
	uint32_t count = record->counter_count;
	struct reader in = reader_of(reading->counter_bytes.items, reading->counter_bytes.count);

	reader_bytes(&in, record->counters - reading->sections->counters.start);
	if (reading->sections->version & LLVM_FLAG_TEMPORAL) {
		counts_append(reading->counts,
			      (struct cell){ .slot = shape_add_run(reading->shape, RUN_LLVM_TIME,
								   CELL_FIRST, 1),
					     .rule = CELL_FIRST,
					     .count = reader_u64(&in) });
		count--;
	}

	struct cell cell = { .rule = size == 1 ? CELL_BITS : CELL_SUM };

	for (cell.slot = shape_add_run(reading->shape, RUN_COUNTERS, cell.rule, count); count;
	     count--, cell.slot++) {
		/* A single byte starts at 0xff, and is cleared when its block runs. */
		cell.count = size == 1 ? !reader_u8(&in) : reader_u64(&in);
		counts_append(reading->counts, cell);
	}
}

static void add_bitmap(struct reading *reading, const struct llvm_record *record)
{
	const uint8_t *bytes =
		reading->bitmap.items + (record->bitmap - reading->sections->bitmap.start);
	uint32_t slot =
		shape_add_run(reading->shape, RUN_LLVM_BITMAP, CELL_BITS, record->bitmap_size);

	for (uint32_t i = 0; i < record->bitmap_size; i++)
		counts_append(
			reading->counts,
			(struct cell){ .slot = slot + i, .rule = CELL_BITS, .count = bytes[i] });
}

static bool add_site(struct reading *reading, unsigned kind, uint32_t slot, uint64_t head_address)
{
	const struct memory *memory = reading->object->memory;
	size_t first = reading->counts->cells.count;
	uint64_t head = 0;

	if (!memory_read(memory, head_address, &head, reading->layout.word_size) ||
	    !read_value_list(memory, reading->layout.word_size, le64toh(head), slot,
			     reading->counts))
		return false;
	for (size_t i = first; kind == RUN_LLVM_TARGETS && i < reading->counts->cells.count; i++)
		reading->counts->cells.items[i].value =
			target_of(reading, reading->counts->cells.items[i].value);
	return true;
}

/* False if a list leads nowhere. Sites of vtables stay empty. */
static bool add_sites(struct reading *reading, const struct llvm_record *record)
{
	uint64_t head = record->values;
	bool ok = true;

	for (unsigned i = 0; i < LLVM_MAX_VALUE_KINDS; i++) {
		unsigned kind = RUN_LLVM_TARGETS + i;

		if (!record->sites[i])
			continue;

		uint32_t slot = shape_add_run(reading->shape, kind, CELL_VALUE, record->sites[i]);

		if (!record->values || reading->sections->skips_values || kind == RUN_LLVM_VTABLES)
			continue;
		for (uint32_t site = 0; site < record->sites[i]; site++) {
			ok = ok && add_site(reading, kind, slot + site, head);
			head += reading->layout.word_size;
		}
	}
	return ok;
}

bool llvm_read(const struct loaded_object *object, const struct llvm_sections *sections,
	       struct counters *counters, struct error *error)
{
	struct counter_shape *shape = &counters->shape;
	CLEANUP(reading_free)
	struct reading reading = { .object = object,
				   .sections = sections,
				   .layout.word_size = sections->word_size,
				   .shape = shape,
				   .counts = &counters->counts };
	struct llvm_record record;

	if ((sections->version && !check_version(sections->version, error)) ||
	    !read_section(&reading, sections->records, 0, "records", &reading.records, error) ||
	    !choose_layout(&reading, error) ||
	    !read_section(&reading, sections->names, 0, "names", &shape->names, error) ||
	    !read_section(&reading, sections->counters, sections->counter_bias, "counters",
			  &reading.counter_bytes, error) ||
	    !read_section(&reading, sections->bitmap, sections->bitmap_bias, "bitmaps",
			  &reading.bitmap, error))
		return false;
	shape->family = FAMILY_LLVM;
	shape->word_size = (uint8_t)sections->word_size;
	shape->layout = (uint8_t)llvm_layout_of(reading.layout.version);
	shape->version = sections->version;
	shape->failed |= !list_targets(&reading);
	for (size_t offset = 0;
	     !shape->failed && next_record(&reading, reading.layout, &offset, &record);) {
		shape_add_function(shape, (struct counted_function){ .id = record.name_hash,
								     .hash = record.hash });
		add_counters(&reading, &record);
		if (record.bitmap_size)
			add_bitmap(&reading, &record);
		finish_function(counters, add_sites(&reading, &record));
	}
	return finish_reading(counters, error);
}

bool llvm_adopt_version(struct counters *counters, uint64_t version, struct error *error)
{
	struct counter_shape *shape = &counters->shape;

	if (!check_version(version, error))
		return false;
	if (llvm_layout_of(version) != shape->layout ||
	    counter_size_of(version) != shape->counter_size)
		return fail_as_mixed(version, error);
	/* Its time stamps have been taken for counts. */
	if (version & LLVM_FLAG_TEMPORAL)
		return fail(
			error,
			"it has a temporal profile, which needs the program's symbols at the time of reading; read it unstripped");
	shape->version = version;
	return true;
}

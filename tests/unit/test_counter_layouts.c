/* Every raw version of LLVM, laid out here by the offsets of its format; and torn counters. */
#include "unit.h"

#include "counter_files/output.h"
#include "counters/llvm_layout.h"
#include "counters/llvm_read.h"
#include "counters/snapshot.h"

#define BASE 0x10000
#define COUNTERS 0x100
#define RECORDS 0x200
#define HEADS 0x400
#define NODES 0x500
#define NAMES 0x600
#define BITMAP 0x700
#define CARRY (UINT64_C(1) << 32)

/* Byte offsets in a record, from InstrProfData.inc; 0 for a member that the version lacks. */
static const struct format {
	unsigned version, word;
	size_t bitmap, function, values, count, sites, bitmap_size, size;
	size_t header_size;
} formats[] = {
	{ 7, 4, 0, 20, 24, 28, 32, 0, 40, 88 },	    { 7, 8, 0, 24, 32, 40, 44, 0, 48, 88 },
	{ 8, 4, 0, 20, 24, 28, 32, 0, 40, 88 },	    { 8, 8, 0, 24, 32, 40, 44, 0, 48, 88 },
	{ 9, 4, 20, 24, 28, 32, 36, 40, 48, 112 },  { 9, 8, 24, 32, 40, 48, 52, 56, 64, 112 },
	{ 10, 4, 20, 24, 28, 32, 36, 44, 48, 128 }, { 10, 8, 24, 32, 40, 48, 52, 60, 64, 128 },
	{ 11, 4, 24, 28, 32, 36, 40, 48, 56, 152 }, { 11, 8, 32, 40, 48, 56, 60, 68, 72, 152 },
};

static uint8_t image[4096];

static void put(size_t offset, uint64_t value, size_t size)
{
	value = htole64(value);
	memcpy(image + offset, &value, size);
}

static uint64_t get(const struct buffer *file, size_t offset, size_t size)
{
	struct reader in = reader_of(file->items, file->count);

	reader_bytes(&in, offset);
	return reader_integer(&in, size);
}

static bool read_image(UNUSED void *context, uint64_t address, void *bytes, size_t size)
{
	if (address < BASE || address - BASE + size > sizeof(image))
		return false;
	memcpy(bytes, image + (address - BASE), size);
	return true;
}

static const struct memory image_memory = { .read = read_image };
static const struct loaded_object object = { .memory = &image_memory };

/* Two functions with the counters 5, 6 and 7. The first called the second 4 times by pointer. */
static struct llvm_sections lay_out(const struct format *format)
{
	memset(image, 0, sizeof(image));
	for (size_t i = 0; i < 3; i++)
		put(COUNTERS + 8 * i, 5 + i, 8);
	for (size_t i = 0; i < 2; i++) {
		size_t record = RECORDS + i * format->size, counters = COUNTERS + 16 * i;

		put(record, 0xaa + i, 8);
		put(record + 8, 0xbb + i, 8);
		put(record + 16,
		    format->version == 7 ? BASE + counters : (uint64_t)counters - record,
		    format->word);
		put(record + format->function, 0x8001 + 0x100 * i, format->word);
		put(record + format->count, 2 - i, 4);
	}
	put(RECORDS + format->values, BASE + HEADS, format->word);
	put(RECORDS + format->sites, 1, 2);
	put(HEADS, BASE + NODES, format->word);
	put(NODES, 0x8101, 8);
	put(NODES + 8, 4, 8);
	if (format->bitmap) {
		put(RECORDS + format->bitmap, BITMAP - RECORDS, format->word);
		put(RECORDS + format->bitmap_size, 1, 4);
		image[BITMAP] = 0x21;
	}
	return (struct llvm_sections){ .records = { BASE + RECORDS, 2 * format->size },
				       .counters = { BASE + COUNTERS, 24 },
				       .bitmap = { BASE + BITMAP, format->bitmap ? 1 : 0 },
				       .names = { BASE + NAMES, 8 },
				       .word_size = format->word,
				       .version = format->version | LLVM_FLAG_IR };
}

static void check_file(const struct format *format, const struct buffer *file)
{
	size_t first = format->header_size, second = first + format->size;
	size_t counters = second + format->size;
	size_t values = counters + 24 + (format->bitmap ? 8 : 0) + 8;

	assert_int_equal(get(file, 0, 8), format->word == 8 ? LLVM_MAGIC_64 : LLVM_MAGIC_32);
	assert_int_equal(get(file, 8, 8), format->version | LLVM_FLAG_IR);
	assert_int_equal(get(file, first - 8, 8), format->version >= 10 ? 2 : 1);
	assert_int_equal(get(file, second, 8), 0xab);
	assert_int_equal(get(file, first + format->count, 4), 2);
	assert_int_equal(get(file, first + format->sites, 2), 1);
	assert_int_equal(get(file, second + 16, format->word) - get(file, first + 16, format->word),
			 format->version == 7 ? 16 : 16 - (uint64_t)format->size);
	for (size_t i = 0; i < 3; i++)
		assert_int_equal(get(file, counters + 8 * i, 8), 5 + i);
	if (format->bitmap) {
		assert_int_equal(get(file, first + format->bitmap_size, 4), 1);
		assert_int_equal(get(file, counters + 24, 1), 0x21);
	}
	assert_int_equal(get(file, values + 24, 8),
			 get(file, second + format->function, format->word));
	assert_int_equal(get(file, values + 32, 8), 4);
	assert_int_equal(file->count, values + 40);
}

static void every_version_is_read_and_written(UNUSED void **state)
{
	for (const struct format *format = formats; format < formats + ARRAY_SIZE(formats);
	     format++) {
		CLEANUP(counters_free) struct counters counters = { 0 };
		CLEANUP(buffer_free) struct buffer file = { 0 };
		struct llvm_sections sections = lay_out(format);

		assert_works(llvm_read, &object, &sections, &counters);
		output_profraw(&counters, &file);
		check_file(format, &file);
	}
}

static void without_symbols_only_the_true_version_is_adopted(UNUSED void **state)
{
	for (const struct format *format = formats; format < formats + ARRAY_SIZE(formats);
	     format++) {
		CLEANUP(counters_free) struct counters counters = { 0 };
		CLEANUP(buffer_free) struct buffer file = { 0 };
		struct llvm_sections sections = lay_out(format);

		sections.version = 0;
		assert_works(llvm_read, &object, &sections, &counters);
		assert_refused("layout of raw profile version", llvm_adopt_version, &counters,
			       format->version == 8 ? 7 : 8);
		assert_works(llvm_adopt_version, &counters, format->version | LLVM_FLAG_IR);
		output_profraw(&counters, &file);
		check_file(format, &file);
	}
}

static void a_broken_or_endless_value_list_is_survived(UNUSED void **state)
{
	CLEANUP(counters_free) struct counters broken = { 0 };
	CLEANUP(counters_free) struct counters endless = { 0 };
	struct llvm_sections sections = lay_out(&formats[6]);

	put(NODES + 16, 0xdead, 4);
	assert_works(llvm_read, &object, &sections, &broken);
	assert_true(counters_leave_out(&broken, &broken.shape.functions.items[0]));
	assert_false(counters_leave_out(&broken, &broken.shape.functions.items[1]));
	put(NODES + 16, BASE + NODES, 4);
	assert_works(llvm_read, &object, &sections, &endless);
	assert_true(counters_leave_out(&endless, &endless.shape.functions.items[0]));
}

/* Each look at the page sees the next of these values; the last one stays. */
struct looks {
	uint64_t values[5];
	size_t next;
};

static bool read_looks(void *context, UNUSED uint64_t address, void *bytes, size_t size)
{
	struct looks *looks = context;

	memset(bytes, 0, size);
	((uint64_t *)bytes)[3] = htole64(looks->values[looks->next]);
	looks->next += looks->next + 1 < ARRAY_SIZE(looks->values);
	return true;
}

static void a_counter_caught_in_its_carry_is_never_off(UNUSED void **state)
{
	/* The lower half is written first, or the upper; the writer may be held up between. */
	const uint64_t low_first = 0, high_first = 2 * CARRY - 1;
	struct looks cases[] = {
		{ { low_first, CARRY + 1, CARRY + 2, CARRY + 3, CARRY + 4 }, 0 },
		{ { high_first, CARRY + 1, CARRY + 2, CARRY + 3, CARRY + 4 }, 0 },
		{ { CARRY - 2, low_first, CARRY + 1, CARRY + 2, CARRY + 3 }, 0 },
		{ { CARRY - 2, high_first, CARRY + 1, CARRY + 2, CARRY + 3 }, 0 },
		{ { high_first, high_first, high_first, CARRY, CARRY + 1 }, 0 },
		{ { CARRY - 2, CARRY + 2, CARRY + 3, CARRY + 4, CARRY + 5 }, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(memory_free)
		struct memory memory = { .read = read_looks, .context = &cases[i] };
		uint64_t count = 0;

		assert_true(snapshot_wrap(&memory) && memory_read(&memory, BASE + 24, &count, 8));
		assert_in_range(le64toh(count), CARRY - 2, CARRY + 5);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_version_is_read_and_written),
		cmocka_unit_test(without_symbols_only_the_true_version_is_adopted),
		cmocka_unit_test(a_broken_or_endless_value_list_is_survived),
		cmocka_unit_test(a_counter_caught_in_its_carry_is_never_off),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

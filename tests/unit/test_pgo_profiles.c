/* Profiles by source line, their formats, and the reading of instrumented ones. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* base/error.h has its own */

#include "base/reader.h"
#include "pgo/compiler.h"
#include "pgo/profdata.h"
#include "pgo/writers.h"

#define WORKING_SETS 128
#define WORKING_SET_SIZE ((size_t)12)

#define AT(name, offset, part)                                                    \
	(struct source_location)                                                  \
	{                                                                         \
		.function = (name), .function_line = 100, .line = 100 + (offset), \
		.discriminator = (part)                                           \
	}

static uint32_t add(struct line_profile *profile, struct source_location at, uint64_t count)
{
	return line_profile_add(profile, &at, 1, DISCRIMINATORS_PACKED, count);
}

static void assert_text(struct line_profile *profile, const char *wanted)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	line_profile_finish(profile);
	write_llvm_text(profile, &text);
	assert_string_equal(buffer_text(&text), wanted);
}

static void a_line_keeps_its_highest_count_and_copies_add_up(UNUSED void **state)
{
	CLEANUP(line_profile_free) struct line_profile profile;

	line_profile_init(&profile);
	add(&profile, AT("f", 1, 0), 10);
	add(&profile, AT("f", 1, 0), 30);
	add(&profile, AT("f", 1, 0), 20);
	line_profile_begin_copy(&profile);
	line_profile_add_target(&profile, add(&profile, AT("f", 1, 0), 5), "g", 4);
	add(&profile, AT("f", -1, 0), 0);
	assert_text(&profile, "f:35:0\n 1: 35 g:4\n 65535: 0\n");
}

static void packed_discriminators_give_a_part_and_a_factor(UNUSED void **state)
{
	CLEANUP(line_profile_free) struct line_profile profile;

	line_profile_init(&profile);
	add(&profile, AT("f", 1, 3 << 1), 10);
	add(&profile, AT("f", 2, 1 | 4 << 2), 10); /* no part; unrolled 4 times */
	add(&profile, AT("f", 3, (1 << 6 | 0x20 | 8) << 1 | 2 << 15), 10); /* part 40; twice */
	assert_text(&profile, "f:70:0\n 1.3: 10\n 2: 40\n 3.40: 20\n");
}

static void names_that_would_break_the_format_are_left_out(UNUSED void **state)
{
	CLEANUP(line_profile_free) struct line_profile profile;

	line_profile_init(&profile);
	assert_int_equal(add(&profile, AT("two\nlines", 1, 0), 1), 0);
	assert_int_equal(add(&profile, AT("", 1, 0), 1), 0);
	assert_int_equal(add(&profile, AT(NULL, 1, 0), 1), 0);
	line_profile_add_target(&profile, add(&profile, AT("f", 1, 0), 1), "two words", 1);
	assert_text(&profile, "f:1:0\n 1: 1\n");
}

static void outlines_sum_the_inlined_calls_once(UNUSED void **state)
{
	CLEANUP(line_profile_free) struct line_profile profile;

	line_profile_init(&profile);
	for (unsigned call = 1; call <= 2; call++)
		line_profile_add(&profile,
				 (struct source_location[]){ AT("g", 5, 0), AT("f", call, 0) }, 2,
				 DISCRIMINATORS_PLAIN, 10 * call);
	add(&profile, AT("g", 5, 0), 1);
	line_profile_add_outlines(&profile);
	line_profile_add_outlines(&profile);
	assert_text(&profile, "g:31:30\n 5: 31\nf:30:0\n 1: g:10\n  5: 10\n 2: g:20\n  5: 20\n");
}

static void afdo_version_1_has_this_layout(UNUSED void **state)
{
	/* clang-format off */
	static const uint32_t wanted[] = {
		0x67636461, 1, 0,
		0xaa000000, 0, 3, 1, 0, 1, 'f', 1, 'g',
		0xac000000, 0, 1,
		0, 0, 1, 1, 0,          /* entries, name, lines, inlined calls */
		2 << 16 | 3, 1, 9, 0,   /* position, targets, count */
		7, 2, 0, 8, 0,          /* kind, name, count */
		0xae000000, 0, 0,
		0xaf000000, 0,
	};
	/* clang-format on */
	CLEANUP(line_profile_free) struct line_profile profile;
	CLEANUP(buffer_free) struct buffer file = { 0 };

	line_profile_init(&profile);
	line_profile_add_target(
		&profile, line_profile_add(&profile, &AT("f", 2, 3), 1, DISCRIMINATORS_PLAIN, 9),
		"g", 8);
	line_profile_finish(&profile);
	write_afdo(&profile, 1, &file);
	assert_int_equal(file.count, sizeof(wanted) + WORKING_SETS * WORKING_SET_SIZE);
	assert_memory_equal(file.items, wanted, sizeof(wanted));
}

static void afdo_version_1_ends_with_the_lines_that_each_share_needs(UNUSED void **state)
{
	/* Of 12,800 in all. The last set stops at 99.9%, which leaves out the coldest line. */
	static const struct {
		uint64_t count;
		unsigned last_set;
	} lines[] = { { 9600, 96 }, { 3150, 127 }, { 45, 128 }, { 5, 0 } };
	CLEANUP(line_profile_free) struct line_profile profile;
	CLEANUP(buffer_free) struct buffer file = { 0 };
	size_t size = WORKING_SETS * WORKING_SET_SIZE;

	line_profile_init(&profile);
	for (unsigned i = 0; i < ARRAY_SIZE(lines); i++)
		add(&profile, AT("f", 9 - i, 0), lines[i].count);
	line_profile_finish(&profile);
	write_afdo(&profile, 1, &file);

	struct reader sets = reader_of(file.items + file.count - size, size);

	for (unsigned set = 1, line = 0; set <= WORKING_SETS; set++) {
		line += set > lines[line].last_set;
		assert_int_equal(reader_u32(&sets), line + 1);
		assert_int_equal(reader_u64(&sets), lines[line].count);
	}
}

static void producers_name_their_compilers(UNUSED void **state)
{
	assert_int_equal(compiler_of("GNU C++17 13.3.0 -mthumb -O2").version, 13);
	assert_int_equal(compiler_of("GNU GIMPLE 12.2.0 -flto").version, 12);
	assert_int_equal(compiler_of("GNU C17 11.4.0 -I/opt/clang x").kind, COMPILER_GCC);
	assert_int_equal(compiler_of("Debian clang version 19.1.7").kind, COMPILER_CLANG);
	assert_int_equal(compiler_of("GNU AS 2.40").kind, COMPILER_UNKNOWN);
	assert_int_equal(compiler_of(NULL).kind, COMPILER_UNKNOWN);
}

/* One static function with the counters 3 and 7. */
static void make_profdata(struct buffer *file, uint64_t version)
{
	const uint64_t header[] = { 0x8169666f72706cff, version, 0, 0, 40, 1, 1, 64 };
	const uint64_t record[] = { 0x1234, 2, 3, 7, 0, 8 };

	buffer_bytes(file, header, sizeof(header));
	buffer_integer(file, 1, 2);
	buffer_bytes(file, (const uint64_t[]){ 0, 5, sizeof(record) }, 24);
	buffer_bytes(file, "a.c;f", 5);
	buffer_bytes(file, record, sizeof(record));
}

static bool parses(const struct buffer *file, size_t size, struct error *error)
{
	CLEANUP(profdata_free) struct profdata profdata = { 0 };

	return profdata_parse(&profdata, file->items, size, error);
}

static void profdata_is_read_and_damage_is_safe(UNUSED void **state)
{
	CLEANUP(profdata_free) struct profdata profdata = { 0 };
	CLEANUP(buffer_free) struct buffer file = { 0 };
	struct error error;

	make_profdata(&file, 12);
	assert_true(profdata_parse(&profdata, file.items, file.count, &error));
	assert_string_equal(intern_key(&profdata.names, 0), "f");
	assert_int_equal(profdata.functions.items[0].entries, 3);
	assert_int_equal(profdata.functions.items[0].highest, 7);
	for (size_t i = 0; i < file.count; i++) {
		assert_false(parses(&file, i, &error));
		file.items[i] ^= 0xff;
		parses(&file, file.count, &error);
		file.items[i] ^= 0xff;
	}
	file.count = 0;
	make_profdata(&file, 99);
	assert_false(parses(&file, file.count, &error));
	assert_non_null(strstr(error.message, "version 99"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_line_keeps_its_highest_count_and_copies_add_up),
		cmocka_unit_test(packed_discriminators_give_a_part_and_a_factor),
		cmocka_unit_test(names_that_would_break_the_format_are_left_out),
		cmocka_unit_test(outlines_sum_the_inlined_calls_once),
		cmocka_unit_test(afdo_version_1_has_this_layout),
		cmocka_unit_test(afdo_version_1_ends_with_the_lines_that_each_share_needs),
		cmocka_unit_test(producers_name_their_compilers),
		cmocka_unit_test(profdata_is_read_and_damage_is_safe),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

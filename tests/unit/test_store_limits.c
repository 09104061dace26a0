/* Small files that claim to hold much. What is at a limit is read; what is past it is refused. */
#include "unit.h"

#include <sys/resource.h>
#include <zstd.h>

#include "base/file.h"
#include "store/pack.h"
#include "store/profile_codec.h"
#include "store_fixture.h"

#define MEMORY_CAP (256 << 20)

static void repeat(struct buffer *column, uint8_t byte, size_t count)
{
	memset(buffer_extend(column, count), byte, count);
}

enum format_1_section {
	SECTION_STACKS = 4,
	SECTION_ROWS = 6
};

static bool decodes(enum format_1_section tag, struct buffer columns[3])
{
	CLEANUP(buffer_free) struct buffer section = { 0 };
	CLEANUP(buffer_free) struct buffer body = { 0 };
	struct error error;

	for (size_t i = 0; i < 3; i++) {
		buffer_blob(&section, columns[i].items, columns[i].count);
		buffer_free(&columns[i]);
	}
	buffer_varint(&body, tag);
	buffer_blob(&body, section.items, section.count);

	CLEANUP(lexicon_free) struct lexicon lexicon = { 0 };
	CLEANUP(profile_freep)
	struct profile *profile =
		profile_decode(reader_of(body.items, body.count), &lexicon, &error);

	/* A refusal must come from the limit, before memory runs out. */
	assert_true(profile || !error.code);
	return profile;
}

static bool decodes_stack_of_depth(size_t depth)
{
	struct buffer columns[3] = { 0 };

	repeat(&columns[0], 1, depth);
	repeat(&columns[0], 0, 1);
	repeat(&columns[1], 0, depth);
	return decodes(SECTION_STACKS, columns);
}

static bool survives_with_depth(size_t depth)
{
	CLEANUP(profile_freep) struct profile *profile = profile_new();
	CLEANUP(lexicon_free) struct lexicon lexicon = { 0 };
	CLEANUP(buffer_free) struct buffer body = { 0 };
	struct error error;

	for (uint32_t stack = 0; depth; depth--)
		stack = profile_add_stack(profile, stack, 0);
	profile_encode(profile, &lexicon, &body);
	lexicon_free(&lexicon);

	CLEANUP(profile_freep)
	struct profile *copy = profile_decode(reader_of(body.items, body.count), &lexicon, &error);

	return copy;
}

static void a_stack_is_limited_in_depth(UNUSED void **state)
{
	assert_true(survives_with_depth(STORE_MAX_STACK_DEPTH));
	assert_false(survives_with_depth(STORE_MAX_STACK_DEPTH + 1));
	assert_true(decodes_stack_of_depth(STORE_MAX_STACK_DEPTH));
	assert_false(decodes_stack_of_depth(STORE_MAX_STACK_DEPTH + 1));
}

static bool decodes_rows(size_t count)
{
	struct buffer columns[3] = { 0 };

	repeat(&columns[0], 0, 3);
	buffer_varint(&columns[0], count);
	repeat(&columns[1], 0, count);
	return decodes(SECTION_ROWS, columns);
}

static void a_table_is_limited_in_size(UNUSED void **state)
{
	assert_true(decodes_rows(STORE_MAX_TABLE_SIZE));
	assert_false(decodes_rows(STORE_MAX_TABLE_SIZE + 1));
	assert_false(decodes_rows(16 * STORE_MAX_TABLE_SIZE));
}

static void put_packed_zeros(struct buffer *out, size_t count)
{
	CLEANUP(freep) void *zeros = calloc(count, 1);
	uint8_t packed[8192];

	buffer_bytes(out, packed, ZSTD_compress(packed, sizeof(packed), zeros, count, 1));
}

static void a_head_and_a_body_are_limited_in_size(UNUSED void **state)
{
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	CLEANUP(buffer_free) struct buffer plain = { 0 };
	struct record_kind kind;

	for (size_t excess = 0; excess < 2; excess++) {
		CLEANUP(buffer_free) struct buffer head = { 0 };
		CLEANUP(buffer_free) struct buffer body = { 0 };

		put_packed_zeros(&head, RECORD_MAX_HEAD_SIZE + excess);
		put_packed_zeros(&body, RECORD_MAX_BODY_SIZE + excess);
		assert_int_equal(
			record_decode_head(codec, reader_of(head.items, head.count), &kind, NULL),
			!excess);
		assert_int_equal(
			record_decode_body(codec, reader_of(body.items, body.count), &plain),
			!excess);
		assert_false(plain.failed);
	}
}

static struct store_sums read_after_false_markers(unsigned count)
{
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	CLEANUP(profile_freep) struct profile *profile = fixture_profile(1, 10);
	CLEANUP(span_free) struct span span = fixture_span(1, 0, SECOND, profile);
	CLEANUP(buffer_free) struct buffer file = { 0 };
	struct store_sums sums;

	store_pack_begin(&file);
	while (count--) {
		buffer_bytes(&file, RECORD_MARKER, RECORD_MARKER_SIZE);
		buffer_integer(&file, 100, 8);
	}
	record_encode_interval(codec, &span, profile, &file);
	record_encode_end(codec, &file);
	assert_works(file_replace, "pack", &file);
	assert_works(read_sums, "pack", STORE_QUERY_ALL, &sums);
	assert_true(sums.findings.damaged);
	return sums;
}

static void the_search_for_a_record_after_damage_is_limited(UNUSED void **state)
{
	assert_int_equal(read_after_false_markers(1000).samples, 10);
	assert_int_equal(read_after_false_markers(100000).samples, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stack_is_limited_in_depth),
		cmocka_unit_test(a_table_is_limited_in_size),
		cmocka_unit_test(a_head_and_a_body_are_limited_in_size),
		scratch_test(the_search_for_a_record_after_damage_is_limited),
	};

#ifndef __SANITIZE_ADDRESS__ /* which reserves terabytes */
	setrlimit(RLIMIT_DATA, &(struct rlimit){ MEMORY_CAP, MEMORY_CAP });
#endif
	return cmocka_run_group_tests(tests, NULL, NULL);
}

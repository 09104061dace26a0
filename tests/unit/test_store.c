/* The store's bytes: the same on every machine, and readable however they are cut or damaged. */
#include "unit.h"

#include <fcntl.h>

#include "base/file.h"
#include "store/profile_codec.h"
#include "store/writer.h"
#include "store_fixture.h"

#define SEGMENT "store/0000000001-0000000001.seg"

enum {
	INTERVALS = 4,
	SAMPLES = 12
};

/* `ends` gets the size of the file after each interval. */
static void write_store(struct buffer *bytes, size_t ends[INTERVALS])
{
	struct error error;
	CLEANUP(store_writer_freep)
	struct store_writer *writer = store_writer_open("store", 0, &error);
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();

	for (unsigned i = 0; i < INTERVALS; i++) {
		CLEANUP(profile_freep) struct profile *profile = fixture_profile(i, SAMPLES);
		CLEANUP(span_free)
		struct span span = fixture_span(1, i * 10 * SECOND, 10 * SECOND, profile);
		CLEANUP(buffer_free) struct buffer record = { 0 };

		record_encode_interval(codec, &span, profile, &record);
		assert_works(store_writer_append, writer, &record);
		ends[i] = (size_t)folder_bytes("store");
	}
	assert_works(store_writer_finish, writer);
	assert_true(file_read(bytes, SEGMENT));
}

static void replace_segment(const void *bytes, size_t size, size_t zeros_until)
{
	CLEANUP(closep) int fd = open(SEGMENT, O_WRONLY | O_CREAT, 0600);

	assert_true(file_write_all(fd, bytes, size));
	assert_int_equal(ftruncate(fd, (off_t)size), 0);
	assert_int_equal(ftruncate(fd, (off_t)MAX(size, zeros_until)), 0);
}

static void a_cut_at_any_byte_keeps_every_finished_interval(UNUSED void **state)
{
	CLEANUP(buffer_free) struct buffer bytes = { 0 };
	struct store_sums sums;
	size_t ends[INTERVALS], finished = 0;

	write_store(&bytes, ends);
	for (size_t length = 0; length < bytes.count; length++) {
		finished += finished < INTERVALS && length >= ends[finished];
		replace_segment(bytes.items, length, 0);
		assert_works(read_sums, "store", STORE_QUERY_ALL, &sums);
		assert_int_equal(sums.samples, finished * SAMPLES);
		assert_int_equal(sums.findings.interrupted, 1);

		replace_segment(bytes.items, length, bytes.count);
		assert_works(read_sums, "store", STORE_QUERY_ALL, &sums);
		assert_int_equal(sums.samples, finished * SAMPLES);
	}
}

static void any_damaged_byte_loses_at_most_its_interval(UNUSED void **state)
{
	CLEANUP(buffer_free) struct buffer bytes = { 0 };
	struct store_sums sums;
	size_t ends[INTERVALS];

	write_store(&bytes, ends);
	for (size_t at = SEGMENT_HEADER_SIZE; at < ends[INTERVALS - 1]; at++) {
		bytes.items[at] ^= 0x41;
		replace_segment(bytes.items, bytes.count, 0);
		bytes.items[at] ^= 0x41;
		assert_works(read_sums, "store", STORE_QUERY_ALL, &sums);
		assert_int_equal(sums.samples, (INTERVALS - !!sums.findings.damaged) * SAMPLES);
		assert_int_equal(sums.weight, sums.samples * FIXTURE_PERIOD);
	}
}

static void any_bit_of_a_header_may_flip(UNUSED void **state)
{
	CLEANUP(buffer_free) struct buffer bytes = { 0 };
	struct store_sums sums;
	size_t ends[INTERVALS];

	write_store(&bytes, ends);
	for (unsigned bit = 0; bit < 8 * SEGMENT_HEADER_SIZE; bit++) {
		bytes.items[bit / 8] ^= 1 << bit % 8;
		replace_segment(bytes.items, bytes.count, 0);
		bytes.items[bit / 8] ^= 1 << bit % 8;
		assert_works(read_sums, "store", STORE_QUERY_ALL, &sums);
		assert_int_equal(sums.samples, INTERVALS * SAMPLES);
		assert_works(read_sums, SEGMENT, STORE_QUERY_ALL, &sums);
		assert_int_equal(sums.samples, INTERVALS * SAMPLES);
	}
}

static void damage_to_a_chain_costs_five_minutes_at_most(UNUSED void **state)
{
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	CLEANUP(record_chain_free) struct record_chain chain = { 0 };
	CLEANUP(buffer_free) struct buffer bytes = { 0 };
	struct store_query one = { .since = FIXTURE_EPOCH + 445 * SECOND,
				   .until = FIXTURE_EPOCH + 446 * SECOND };
	struct store_sums sums;

	assert_int_equal(mkdir("store", 0700), 0);
	segment_encode_header(&(struct segment_header){ 1, 1, 0 }, &bytes);
	for (unsigned i = 0; i < 90; i++) {
		CLEANUP(profile_freep) struct profile *profile = fixture_profile(i, SAMPLES);
		CLEANUP(span_free)
		struct span span = fixture_span(1, i * 10 * SECOND, 10 * SECOND, profile);

		record_encode_linked(codec, &chain, &span, profile, &bytes);
	}
	record_encode_end(codec, &bytes);
	replace_segment(bytes.items, bytes.count, 0);
	assert_works(read_sums, "store", one, &sums);
	assert_int_equal(sums.samples, SAMPLES);
	for (size_t at = SEGMENT_HEADER_SIZE; at < bytes.count; at += 397) {
		bytes.items[at] ^= 0x41;
		replace_segment(bytes.items, bytes.count, 0);
		bytes.items[at] ^= 0x41;
		assert_works(read_sums, "store", STORE_QUERY_ALL, &sums);
		assert_in_range(sums.samples, 60 * SAMPLES, 90 * SAMPLES);
		assert_true(sums.findings.damaged || sums.samples == 90 * SAMPLES);
	}
}

static void encode(const struct profile *profile, struct buffer *bytes)
{
	CLEANUP(lexicon_free) struct lexicon lexicon = { 0 };

	profile_encode(profile, &lexicon, bytes);
}

static struct profile *decode(const struct buffer *bytes)
{
	CLEANUP(lexicon_free) struct lexicon lexicon = { 0 };
	struct error error;

	return profile_decode(reader_of(bytes->items, bytes->count), &lexicon, &error);
}

/* Before compression, which may differ between releases of zstd. */
static void a_profile_has_the_same_bytes_on_every_machine(UNUSED void **state)
{
	CLEANUP(profile_freep) struct profile *profile = fixture_profile(7, 500);
	CLEANUP(buffer_free) struct buffer bytes = { 0 };
	uint64_t digest = 0;

	encode(profile, &bytes);
	vec_for_each(byte, &bytes)
		digest = digest * 1099511628211 + *byte;
	assert_int_equal(digest, UINT64_C(0x3b0963f44c19cf08));
}

static void a_profile_survives_encoding(UNUSED void **state)
{
	for (unsigned seed = 0; seed < 30; seed++) {
		CLEANUP(profile_freep) struct profile *profile = fixture_profile(seed, seed * seed);
		CLEANUP(buffer_free) struct buffer bytes = { 0 };

		encode(profile, &bytes);

		CLEANUP(profile_freep)
		struct profile *copy = decode(&bytes);
		CLEANUP(profile_freep) struct profile *twice = profile_new();
		CLEANUP(profile_freep) struct profile *both = profile_new();

		/* Rows are interned, so equal ones add up and any other would be a new row. */
		assert_non_null(copy);
		assert_true(profile_merge(twice, profile, NULL) &&
			    profile_merge(twice, profile, NULL));
		assert_true(profile_merge(both, profile, NULL) && profile_merge(both, copy, NULL));
		assert_int_equal(profile_entries(both), profile_entries(twice));
		for (uint32_t row = 0; row < both->rows.count; row++)
			assert_memory_equal(&both->amounts.items[row], &twice->amounts.items[row],
					    sizeof(struct amount));
	}
}

static void sections_of_later_releases_are_skipped(UNUSED void **state)
{
	CLEANUP(profile_freep) struct profile *profile = fixture_profile(1, SAMPLES);
	CLEANUP(buffer_free) struct buffer bytes = { 0 };

	encode(profile, &bytes);
	buffer_varint(&bytes, 99);
	buffer_blob(&bytes, "news", 4);

	CLEANUP(profile_freep)
	struct profile *copy = decode(&bytes);

	assert_non_null(copy);
	assert_int_equal(profile_total(copy, "cycles").samples, SAMPLES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_cut_at_any_byte_keeps_every_finished_interval),
		scratch_test(any_damaged_byte_loses_at_most_its_interval),
		scratch_test(any_bit_of_a_header_may_flip),
		scratch_test(damage_to_a_chain_costs_five_minutes_at_most),
		cmocka_unit_test(a_profile_has_the_same_bytes_on_every_machine),
		cmocka_unit_test(a_profile_survives_encoding),
		cmocka_unit_test(sections_of_later_releases_are_skipped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Laws that hold for any profile, tried on seeded random ones. */
#include "unit.h"

#include <sched.h>

#include "store/writer.h"
#include "store_fixture.h"

enum {
	SEEDS = 60,
	VALUES = 3 /* of each label */
};

static const char *const keys[] = { LABEL_PROCESS, LABEL_UNIT, LABEL_CPU, LABEL_PHASE,
				    LABEL_BOARD };
static const char *const values[VALUES] = { "7", "8", "9" };

/* Mostly small, so that profiles overlap, and now and then of any size. */
static uint64_t random_number(uint64_t *state)
{
	uint64_t high = next_random(state) % 8 ? 0 : next_random(state);

	return high << 33 | next_random(state) % 4;
}

static uint32_t random_frame(struct profile *profile, uint64_t *state)
{
	uint8_t which = (uint8_t)(next_random(state) % 4);
	struct object object = { .kind = which + OBJECT_ELF,
				 .identity_kind = IDENTITY_BUILD_ID,
				 .identity = { which * 10, { which } },
				 .has_bias = which % 2,
				 .bias = -(uint64_t)which };
	struct frame frame = { .offset = random_number(state) };

	frame.object = profile_add_object(profile, which % 2 ? "/bin/a" : "caf\xe9", object);
	frame.is_return = next_random(state) % 2;
	frame.saved_name = which ? profile_add_string(profile, values[frame.offset % VALUES]) : 0;
	return profile_add_frame(profile, frame);
}

static struct profile *random_profile_of(uint64_t seed, uint32_t least_rows)
{
	struct profile *profile = profile_new();
	struct label labels[ARRAY_SIZE(keys)];
	uint64_t state = seed;

	for (uint32_t rows = least_rows + next_random(&state) % 150; rows; rows--) {
		struct row row = { .event = profile_add_string(profile,
							       rows % 3 ? "cycles" : "r68") };
		struct amount amount = { .samples = 1 + next_random(&state) % 3 };

		for (uint32_t depth = next_random(&state) % 5; depth; depth--)
			row.stack = profile_add_stack(profile, row.stack,
						      random_frame(profile, &state));
		for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
			labels[i] = profile_make_label(profile, keys[i],
						       values[next_random(&state) % VALUES]);
		row.labels = profile_add_labels(profile, labels, ARRAY_SIZE(keys));
		amount.weight = rows % 2 ? amount.samples * FIXTURE_PERIOD : random_number(&state);
		profile_add_amount(profile, row, amount);
	}
	profile_add_fact(profile, FACT_GAP, values[seed % VALUES], random_number(&state));
	return profile;
}

static struct profile *random_profile(uint64_t seed)
{
	return random_profile_of(seed, 0);
}

static uint64_t mix(uint64_t digest, const void *bytes, size_t size)
{
	for (const uint8_t *next = bytes; size--; next++)
		digest = (digest ^ *next) * 1099511628211 ^ digest >> 29;
	return digest;
}

static uint64_t mix_text(uint64_t digest, const char *text)
{
	return mix(digest, text, strlen(text) + 1);
}

static uint64_t row_digest(const struct profile *profile, const struct row *row)
{
	uint64_t digest = mix_text(1, profile_string(profile, row->event));

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		digest = mix_text(digest, profile_label(profile, row->labels, keys[i]));
	for (uint32_t id = row->stack; id; id = profile_stack(profile, id)->caller) {
		struct frame frame = *profile_frame(profile, profile_stack(profile, id)->frame);
		struct object object = *profile_object(profile, frame.object);

		digest = mix_text(digest, profile_string(profile, frame.saved_name));
		digest = mix_text(digest, profile_string(profile, object.path));
		object.path = frame.object = frame.saved_name = 0;
		digest = mix(mix(digest, &frame, sizeof(frame)), &object, sizeof(object));
	}
	return digest;
}

/* What a profile says, whatever numbers it gave its parts. It does not rely on merging. */
static uint64_t meaning(const struct profile *profile)
{
	uint64_t sum = 0;
	struct fact fact;

	for (uint32_t id = 0; id < profile->rows.count; id++) {
		uint64_t digest = row_digest(profile, profile_row(profile, id));

		sum += (digest | 1) * profile->amounts.items[id].samples +
		       (mix_text(digest, "weight") | 1) * profile->amounts.items[id].weight;
	}
	for (uint32_t cursor = 0; profile_next_fact(profile, NULL, &cursor, &fact);)
		sum += (mix_text(mix_text(1, fact.key), fact.text) | 1) * fact.number;
	return sum;
}

static struct profile *merged(const struct profile *left, const struct profile *right)
{
	struct profile *sum = profile_new();

	assert_true(profile_merge(sum, left, NULL) && profile_merge(sum, right, NULL));
	return sum;
}

static void merging_is_associative_and_loses_nothing(UNUSED void **state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		CLEANUP(profile_freep) struct profile *a = random_profile(3 * seed);
		CLEANUP(profile_freep) struct profile *b = random_profile(3 * seed + 1);
		CLEANUP(profile_freep) struct profile *c = random_profile(3 * seed + 2);
		CLEANUP(profile_freep) struct profile *ab = merged(a, b);
		CLEANUP(profile_freep) struct profile *bc = merged(b, c);
		CLEANUP(profile_freep) struct profile *ab_c = merged(ab, c);
		CLEANUP(profile_freep) struct profile *a_bc = merged(a, bc);

		assert_int_equal(meaning(ab_c), meaning(a) + meaning(b) + meaning(c));
		assert_int_equal(meaning(a_bc), meaning(ab_c));
		assert_int_equal(profile_entries(a_bc), profile_entries(ab_c));
	}
}

static void the_values_of_each_selector_partition_a_profile(UNUSED void **state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		CLEANUP(profile_freep) struct profile *whole = random_profile(seed);
		size_t key = seed % ARRAY_SIZE(keys);
		struct amount sum = { 0 };

		for (size_t value = 0; value < VALUES; value++) {
			CLEANUP(profile_freep) struct profile *part = profile_new();
			struct selection want = { 0 };
			const char **selectors[] = { &want.process, &want.unit, &want.cpu,
						     &want.phase, &want.board };

			*selectors[key] = values[value];
			assert_true(profile_merge(part, whole,
						  &(struct merge_options){ .selection = &want }));
			amount_add(&sum, profile_total(part, NULL));
			for (uint32_t id = 0; id < part->rows.count; id++)
				assert_string_equal(profile_label(part,
								  profile_row(part, id)->labels,
								  keys[key]),
						    values[value]);
		}
		assert_int_equal(sum.samples, profile_total(whole, NULL).samples);
		assert_int_equal(sum.weight, profile_total(whole, NULL).weight);
	}
}

static uint64_t meaning_between(int64_t since, int64_t until)
{
	CLEANUP(profile_freep) struct profile *profile = profile_new();
	struct store_query query = { .since = FIXTURE_EPOCH + since,
				     .until = FIXTURE_EPOCH + until };
	struct store_findings findings = { 0 };

	assert_works(store_read, "store", &query, profile, &findings);
	assert_int_equal(findings.damaged, 0);
	return meaning(profile);
}

static void a_store_gives_back_what_was_written_and_time_partitions_it(UNUSED void **state)
{
	struct error error;
	CLEANUP(store_writer_freep)
	struct store_writer *writer = store_writer_open("store", 0, &error);
	uint64_t before[SEEDS + 1] = { 0 };

	for (int64_t i = 0; i < SEEDS; i++) {
		CLEANUP(profile_freep) struct profile *profile = random_profile((uint64_t)i);
		CLEANUP(span_free) struct span span = fixture_span(1, i * SECOND, SECOND, profile);

		assert_works(store_writer_add, writer, &span, profile);
		if (i % 16 == 15)
			assert_works(store_writer_finish, writer);
		before[i + 1] = before[i] + meaning(profile);
	}
	for (int64_t split = 0; split <= SEEDS; split += 6) {
		assert_int_equal(meaning_between(0, split * SECOND), before[split]);
		assert_int_equal(meaning_between(split * SECOND, DAY),
				 before[SEEDS] - before[split]);
	}
}

/* Returns the meaning of what can be read of it. */
static uint64_t write_large_store(void)
{
	struct error error;
	CLEANUP(store_writer_freep)
	struct store_writer *writer = store_writer_open("store", 0, &error);
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	uint64_t sum = 0;

	for (int64_t i = 0; i < 240; i++) {
		CLEANUP(profile_freep)
		struct profile *profile = random_profile_of((uint64_t)i, i == 150 ? 60000 : 1500);
		CLEANUP(span_free) struct span span = fixture_span(1, i * SECOND, SECOND, profile);
		CLEANUP(buffer_free) struct buffer record = { 0 };

		record_encode_interval(codec, &span, profile, &record);
		if (i % 100 == 20)
			record.items[record.count - 1] ^= 1;
		else
			sum += meaning(profile);
		assert_works(store_writer_append, writer, &record);
	}
	return sum;
}

static void a_large_store_reads_the_same_on_one_core_and_on_all(UNUSED void **state)
{
	uint64_t written = write_large_store();
	cpu_set_t cores[2];

	CPU_ZERO(&cores[0]);
	CPU_SET(sched_getcpu(), &cores[0]);
	assert_int_equal(sched_getaffinity(0, sizeof(cores[1]), &cores[1]), 0);
	for (size_t i = 0; i < ARRAY_SIZE(cores); i++) {
		CLEANUP(profile_freep) struct profile *profile = profile_new();
		struct store_findings findings = { 0 };

		assert_int_equal(sched_setaffinity(0, sizeof(cores[i]), &cores[i]), 0);
		assert_works(store_read, "store", &STORE_QUERY_ALL, profile, &findings);
		assert_int_equal(meaning(profile), written);
		assert_int_equal(findings.damaged, 3);
		/* Several batches for each thread. */
		assert_in_range(findings.bytes, 3 << 20, 8 << 20);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(merging_is_associative_and_loses_nothing),
		cmocka_unit_test(the_values_of_each_selector_partition_a_profile),
		scratch_test(a_store_gives_back_what_was_written_and_time_partitions_it),
		scratch_test(a_large_store_reads_the_same_on_one_core_and_on_all),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

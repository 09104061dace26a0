/* A roll-up is the same recording at a lower rate. */
#include "unit.h"

#include <math.h>

#include "profile/fold.h"
#include "profile/thin.h"
#include "store_fixture.h"
#include "view/noise.h"

enum {
	FUNCTIONS = 300,
	FUNCTION_SIZE = 64,
	SAMPLES = 60000,
	KEPT = 1500
};

static uint32_t labels_of(struct profile *profile, const char *process, const char *key,
			  unsigned number)
{
	char text[16];

	snprintf(text, sizeof(text), "%u", number);

	struct label labels[] = { profile_make_label(profile, LABEL_PROCESS, process),
				  profile_make_label(profile, key, text) };

	return profile_add_labels(profile, labels, ARRAY_SIZE(labels));
}

static void count(struct profile *profile, uint32_t labels, uint32_t stack)
{
	profile_add_amount(profile,
			   (struct row){ profile_add_string(profile, "cycles"), labels, stack },
			   amount_of(1, FIXTURE_PERIOD));
}

/* Nearly every stack is new. One process is so rare that even thinning would pass over it. */
static struct profile *varied_profile(uint64_t seed)
{
	static const char *const names[] = { "cc1", "python", "perl" };
	struct profile *profile = profile_new();
	uint32_t object = profile_add_object(profile, "app", (struct object){ .kind = OBJECT_ELF });

	for (unsigned i = 0; i < SAMPLES; i++) {
		uint32_t process = next_random(&seed) % ARRAY_SIZE(names), function = process,
			 stack = 0;

		for (uint32_t depth = 3 + next_random(&seed) % 6; depth--;) {
			uint32_t callee = next_random(&seed) % 6 * (next_random(&seed) % 3 == 0);
			uint32_t offset = depth ? callee : 8 + next_random(&seed) % 50;

			stack = profile_add_stack(
				profile, stack,
				profile_add_frame(profile,
						  (struct frame){ function * FUNCTION_SIZE + offset,
								  object, depth > 0, 0 }));
			function = (function * 7 + callee + 1) % FUNCTIONS;
		}
		count(profile,
		      labels_of(profile, i % 20000 ? names[process] : "cron", LABEL_CPU,
				next_random(&seed) % 4),
		      stack);
	}
	return profile;
}

static struct profile *thinned(const struct profile *whole, size_t max_stacks, uint64_t seed)
{
	struct profile *profile = profile_new();

	assert_true(profile_thin(profile, whole, max_stacks, seed, NULL));
	return profile;
}

static struct amount total_of(const struct profile *profile, struct selection selection)
{
	CLEANUP(profile_freep)
	struct profile *part =
		profile_copy(profile, &(struct merge_options){ .selection = &selection });

	return profile_total(part, NULL);
}

/* The first FUNCTIONS are selves, and the rest totals. */
static void sum_functions(const struct profile *profile, struct amount sums[2 * FUNCTIONS])
{
	for (uint32_t row = 0; row < profile->rows.count; row++) {
		bool is_counted[FUNCTIONS] = { false };
		uint32_t leaf = profile_row(profile, row)->stack;

		for (uint32_t id = leaf; id; id = profile_stack(profile, id)->caller) {
			uint64_t function =
				profile_frame(profile, profile_stack(profile, id)->frame)->offset /
				FUNCTION_SIZE;

			if (id == leaf)
				amount_add(&sums[function], profile->amounts.items[row]);
			if (!is_counted[function])
				amount_add(&sums[FUNCTIONS + function],
					   profile->amounts.items[row]);
			is_counted[function] = true;
		}
	}
}

/* Each process is worth one and a half picks, and a day adds up hundreds of roll-ups. */
static void no_stack_is_favoured_over_many_roll_ups(UNUSED void **state)
{
	enum {
		STACKS = 6,
		ROLL_UPS = 2000
	};
	CLEANUP(profile_freep) struct profile *whole = profile_new();
	uint32_t object = profile_add_object(whole, "app", (struct object){ .kind = OBJECT_ELF });
	struct amount sums[2 * FUNCTIONS] = { 0 };

	for (unsigned i = 0; i < 2 * STACKS; i++) {
		struct frame frame = { .offset = (uint64_t)i * FUNCTION_SIZE, .object = object };

		count(whole, labels_of(whole, i < STACKS ? "a" : "b", LABEL_CPU, 0),
		      profile_add_stack(whole, 0, profile_add_frame(whole, frame)));
	}
	for (uint64_t seed = 0; seed < ROLL_UPS; seed++) {
		CLEANUP(profile_freep)
		struct profile *thin = thinned(whole, 3, next_random(&(uint64_t){ seed }));

		sum_functions(thin, sums);
	}
	for (unsigned i = 0; i < 2 * STACKS; i++)
		assert_in_range(sums[i].samples, ROLL_UPS * 0.85, ROLL_UPS * 1.15);
}

static void every_function_stays_within_a_point_and_a_half_and_within_noise(UNUSED void **state)
{
	CLEANUP(profile_freep) struct profile *whole = varied_profile(1);
	struct amount before[2 * FUNCTIONS] = { 0 };

	sum_functions(whole, before);
	for (uint64_t seed = 0; seed < 3; seed++) {
		CLEANUP(profile_freep) struct profile *thin = thinned(whole, KEPT, seed);
		struct scales scales = { side_scale_of(whole, "cycles"),
					 side_scale_of(thin, "cycles"), true };
		struct amount after[2 * FUNCTIONS] = { 0 };

		scales.before.percent_per_weight = 100.0 / SAMPLES / FIXTURE_PERIOD;
		scales.after.percent_per_weight = scales.before.percent_per_weight;
		sum_functions(thin, after);
		assert_in_range(thin->rows.count, KEPT * 9 / 10, KEPT * 11 / 10);
		assert_in_range((uint64_t)amount_real_samples(profile_total(thin, NULL)),
				KEPT * 9 / 10, 2 * KEPT);
		for (size_t i = 0; i < ARRAY_SIZE(after); i++) {
			assert_true(fabs((double)after[i].samples - (double)before[i].samples) <
				    0.015 * SAMPLES);
			assert_true(
				change_is_noise(&scales, before[i], after[i], ARRAY_SIZE(after)));
		}
	}
}

static void totals_of_each_process_on_each_cpu_stay_exact(UNUSED void **state)
{
	static const char *const processes[] = { "cc1", "perl", "cron" }, *const cpus[] = {
		"0", "1", "2", "3"
	};
	CLEANUP(profile_freep) struct profile *whole = varied_profile(2);
	CLEANUP(profile_freep) struct profile *thin = thinned(whole, 100, 0);

	for (size_t i = 0; i < ARRAY_SIZE(processes) * ARRAY_SIZE(cpus); i++) {
		struct selection selection = { .process = processes[i % 3], .cpu = cpus[i / 3] };

		assert_int_equal(total_of(thin, selection).samples,
				 total_of(whole, selection).samples);
		assert_int_equal(total_of(thin, selection).weight,
				 total_of(whole, selection).weight);
	}
	assert_int_equal(total_of(thin, (struct selection){ .process = "cron" }).samples, 3);
}

static void a_profile_that_fits_stays_as_it_is(UNUSED void **state)
{
	CLEANUP(profile_freep) struct profile *whole = fixture_profile(1, 300);
	CLEANUP(profile_freep) struct profile *thin = thinned(whole, whole->rows.count, 0);

	assert_int_equal(thin->rows.count, whole->rows.count);
	assert_int_equal(profile_total(thin, NULL).thinning, 0);
}

static void long_names_cost_their_own_process_its_stacks(UNUSED void **state)
{
	CLEANUP(profile_freep) struct profile *whole = fixture_profile(1, 500);
	uint32_t code = profile_add_object(whole, "[jit]", (struct object){ .kind = OBJECT_JIT });
	char name[500];

	for (unsigned i = 0; i < 500; i++) {
		snprintf(name, sizeof(name), "%0480u", i);
		count(whole, labels_of(whole, "flood", LABEL_CPU, 0),
		      profile_add_stack(
			      whole, 0,
			      profile_add_frame(whole,
						(struct frame){ .object = code,
								.saved_name = profile_add_string(
									whole, name) })));
	}

	CLEANUP(profile_freep) struct profile *thin = thinned(whole, 1000, 0);

	assert_in_range(thin->strings.keys.count, 480, 500 * 480 / 5);
	assert_int_equal(total_of(thin, (struct selection){ .process = "flood" }).samples, 500);
	assert_int_equal(
		total_of(thin, (struct selection){ .process = "camera,ui,logger" }).thinning, 0);
}

static void names_of_threads_give_way_before_those_of_processes(UNUSED void **state)
{
	CLEANUP(profile_freep) struct profile *profile = profile_new();
	char name[16];

	for (unsigned i = 0; i < 5000; i++) {
		snprintf(name, sizeof(name), "p%u", i % 50);
		count(profile, labels_of(profile, name, LABEL_THREAD, i), 0);
	}
	assert_true(profile_fold_labels(&profile, 256));
	assert_in_range(profile->label_sets.count, 50, 256);
	assert_int_equal(total_of(profile, (struct selection){ .process = "p49" }).samples, 100);
	assert_true(profile_fold_labels(&profile, 20));
	assert_in_range(profile->label_sets.count, 2, 20);
	assert_int_equal(profile_total(profile, NULL).samples, 5000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_stack_is_favoured_over_many_roll_ups),
		cmocka_unit_test(every_function_stays_within_a_point_and_a_half_and_within_noise),
		cmocka_unit_test(totals_of_each_process_on_each_cpu_stay_exact),
		cmocka_unit_test(a_profile_that_fits_stays_as_it_is),
		cmocka_unit_test(long_names_cost_their_own_process_its_stacks),
		cmocka_unit_test(names_of_threads_give_way_before_those_of_processes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "unit.h"

#include <math.h>

#include "view/noise.h"

#define FUNCTIONS 40

/* Function i has a share that falls as 1/(i+1), times `boost` for function 3. */
static void sample(struct amount *amounts, struct side_scale *side, unsigned count, double boost,
		   unsigned short seed[3])
{
	double limits[FUNCTIONS], sum = 0;

	for (size_t i = 0; i < FUNCTIONS; i++) {
		limits[i] = sum += (i == 3 ? boost : 1) / (double)(i + 1);
		amounts[i] = (struct amount){ 0 };
	}
	*side = (struct side_scale){ .total = amount_of(count, count * UINT64_C(1000)),
				     .percent_per_weight = 0.1 / count };
	while (count--) {
		double place = erand48(seed) * sum;
		size_t i = 0;

		while (limits[i] < place)
			i++;
		amount_add(&amounts[i], amount_of(1, 1000));
	}
}

/* In how many of 200 comparisons any row is beyond noise. */
static unsigned alarms(unsigned count_before, unsigned count_after, double boost)
{
	unsigned short seed[3] = { 1, 2, 3 };
	struct amount before[FUNCTIONS], after[FUNCTIONS];
	struct scales scales = { .is_share = true };
	unsigned alarms = 0;

	for (int run = 0; run < 200; run++) {
		bool is_quiet = true;

		sample(before, &scales.before, count_before, 1, seed);
		sample(after, &scales.after, count_after, boost, seed);
		for (size_t i = 0; i < FUNCTIONS; i++)
			is_quiet &= change_is_noise(&scales, before[i], after[i], FUNCTIONS);
		alarms += !is_quiet;
	}
	return alarms;
}

static void the_same_work_raises_under_5_percent_alarms_at_any_sizes(UNUSED void **state)
{
	assert_in_range(alarms(1000, 1000, 1), 0, 9);
	assert_in_range(alarms(30, 3000, 1), 0, 9);
	assert_in_range(alarms(20, 20, 1), 0, 9);
}

static void a_function_that_doubles_from_6_percent_is_found(UNUSED void **state)
{
	assert_in_range(alarms(2000, 2000, 2), 190, 200);
}

static void a_few_heavy_samples_are_no_evidence(UNUSED void **state)
{
	struct side_scale side = { .total = amount_of(10000, 10000000),
				   .percent_per_weight = 1e-5 };
	struct scales scales = { side, side, false };
	struct amount none = { 0 };

	assert_true(change_is_noise(&scales, none, amount_of(2, 500000), 1));
	assert_false(change_is_noise(&scales, none, amount_of(500, 500000), 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_same_work_raises_under_5_percent_alarms_at_any_sizes),
		cmocka_unit_test(a_function_that_doubles_from_6_percent_is_found),
		cmocka_unit_test(a_few_heavy_samples_are_no_evidence),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "unit.h"

#include "base/clock.h"
#include "sampler/doze.h"

#define PERIOD (10 * MILLISECOND)
#define ROUND (250 * MILLISECOND)

struct outcome {
	int64_t busy, counted;
	unsigned interrupts;
};

/* A core with a burst about once in every `cycle`, a millisecond at a time. */
static struct outcome simulate(int64_t burst, int64_t cycle, int64_t length)
{
	struct outcome outcome = { 0 };
	struct doze doze = { 0 };
	int64_t next_sample = PERIOD, next_burst = cycle;
	unsigned random_state = 1;

	for (int64_t now = MILLISECOND; now <= length; now += MILLISECOND) {
		if (now >= next_burst + burst)
			next_burst += cycle + rand_r(&random_state) % 200 * MILLISECOND;

		bool is_busy = now >= next_burst;

		outcome.busy += is_busy ? MILLISECOND : 0;
		if (now == next_sample) {
			unsigned scale = doze_take_sample(&doze, now, is_busy, PERIOD);

			outcome.counted += is_busy ? scale * PERIOD : 0;
			outcome.interrupts++;
			next_sample += doze_scale(&doze) * PERIOD;
		}
		if (now % (ROUND + 3 * MILLISECOND) == 0 && doze_decide(&doze, now, now, PERIOD))
			next_sample = now + doze_scale(&doze) * PERIOD;
	}
	return outcome;
}

static void an_idle_core_is_woken_a_fifth_as_often(UNUSED void **state)
{
	assert_in_range(simulate(0, SECOND, 100 * SECOND).interrupts, 2000, 2250);
}

static void a_busy_core_keeps_its_rate(UNUSED void **state)
{
	assert_int_equal(simulate(100 * MILLISECOND, SECOND, 100 * SECOND).interrupts, 10000);
}

static void bursts_after_idleness_are_counted_without_bias(UNUSED void **state)
{
	static const int64_t bursts[] = { 40, 70, 150, 400, 1500 };

	for (size_t i = 0; i < ARRAY_SIZE(bursts); i++) {
		struct outcome outcome = simulate(bursts[i] * MILLISECOND, 6 * SECOND, 2 * HOUR);

		assert_in_range(outcome.counted * 100 / outcome.busy, 94, 105);
	}
}

static void spare_samples_keep_a_core_awake_and_have_the_scale_of_their_time(UNUSED void **state)
{
	struct doze doze = { 0 };

	assert_false(doze_decide(&doze, SECOND, SECOND, PERIOD));
	assert_int_equal(doze_take_spare(&doze, 2 * SECOND, true, 7), 7);
	assert_false(doze_decide(&doze, 3 * SECOND, 3 * SECOND, PERIOD));
	assert_true(doze_decide(&doze, 5 * SECOND, 5 * SECOND, PERIOD));
	assert_int_equal(doze_take_spare(&doze, 4 * SECOND, true, 7), 7);
	assert_int_equal(doze_take_spare(&doze, 6 * SECOND, true, 7), 7 * DOZE_SCALE);
	assert_true(doze_decide(&doze, 6 * SECOND, 6 * SECOND, PERIOD));
}

static void time_whose_samples_are_unread_is_not_taken_for_idle(UNUSED void **state)
{
	struct doze doze = { 0 };

	assert_false(doze_decide(&doze, SECOND, SECOND, PERIOD));
	assert_false(doze_decide(&doze, 2 * SECOND, 4 * SECOND, PERIOD));
	assert_int_equal(doze_take_spare(&doze, 3 * SECOND, true, 7), 7);
	assert_false(doze_decide(&doze, 4 * SECOND, 4 * SECOND, PERIOD));
}

static void samples_that_are_read_late_keep_the_scale_of_their_time(UNUSED void **state)
{
	struct doze doze = { 0 };

	assert_false(doze_decide(&doze, SECOND, SECOND, PERIOD));
	assert_true(doze_decide(&doze, 3 * SECOND, 6 * SECOND, PERIOD));
	assert_int_equal(doze_take_spare(&doze, 4 * SECOND, true, 7), 7);
	assert_false(doze_decide(&doze, 4 * SECOND, 7 * SECOND, PERIOD));
	assert_int_equal(doze_take_spare(&doze, 5 * SECOND, true, 7), 7);
	assert_true(doze_decide(&doze, 7 * SECOND, 7 * SECOND, PERIOD));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_idle_core_is_woken_a_fifth_as_often),
		cmocka_unit_test(a_busy_core_keeps_its_rate),
		cmocka_unit_test(spare_samples_keep_a_core_awake_and_have_the_scale_of_their_time),
		cmocka_unit_test(time_whose_samples_are_unread_is_not_taken_for_idle),
		cmocka_unit_test(samples_that_are_read_late_keep_the_scale_of_their_time),
		cmocka_unit_test(bursts_after_idleness_are_counted_without_bias),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

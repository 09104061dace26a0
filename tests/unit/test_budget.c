#include "unit.h"

#include "base/clock.h"
#include "budget.h"

/* The divisor after that many windows on four cores, where the full rate would cost `percent`. */
static unsigned run_for(struct budget *budget, unsigned windows, double percent)
{
	unsigned divisor = 1U << budget->halvings;

	while (windows--)
		divisor = budget_update(
			budget, 1, 100,
			(struct budget_window){
				SECOND, (int64_t)(4 * SECOND * percent / 100 / divisor), 4 });
	return divisor;
}

static void the_rate_falls_until_it_fits_and_comes_back(UNUSED void **state)
{
	struct budget budget = { 0 };

	assert_int_equal(run_for(&budget, 600, 0.9), 1);
	assert_int_equal(run_for(&budget, 600, 3), 4);
	assert_int_equal(run_for(&budget, 600, 0.2), 1);
}

static void one_costly_moment_changes_nothing(UNUSED void **state)
{
	struct budget budget = { 0 };

	run_for(&budget, 120, 0.2);
	assert_int_equal(run_for(&budget, 1, 25), 1);
}

static void the_rate_never_reaches_zero(UNUSED void **state)
{
	assert_int_equal(run_for(&(struct budget){ 0 }, 600, 1e6), 64);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_rate_falls_until_it_fits_and_comes_back),
		cmocka_unit_test(one_costly_moment_changes_nothing),
		cmocka_unit_test(the_rate_never_reaches_zero),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

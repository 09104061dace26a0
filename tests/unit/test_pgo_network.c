/* The solver behind inferred counts, on problems with known answers. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "pgo/network.h"

static void sparse_solutions_satisfy_their_equations(UNUSED void **state)
{
	enum {
		ROWS = 60,
		COLUMNS = 150
	};
	struct term terms[ROWS + 3 * (COLUMNS - ROWS)];
	double diagonal[COLUMNS], wanted[ROWS];
	unsigned short seed[3] = { 1, 2, 3 };

	/* One column for each row alone gives full rank. The others have three entries, anywhere.
	 */
	for (uint32_t i = 0; i < ARRAY_SIZE(terms); i++)
		terms[i] = i < ROWS ? (struct term){ i, i, 1 }
				    : (struct term){ (uint32_t)nrand48(seed) % ROWS,
						     ROWS + (i - ROWS) / 3, i % 2 ? 1 : -1 };

	CLEANUP(sparse_freep) struct sparse *sparse = sparse_new(terms, ARRAY_SIZE(terms), ROWS);

	assert_non_null(sparse);
	for (int round = 0; round < 2; round++) {
		double columns[COLUMNS] = { 0 }, values[ROWS] = { 0 };

		for (size_t i = 0; i < COLUMNS; i++)
			diagonal[i] = 0.01 + 10 * erand48(seed);
		for (size_t i = 0; i < ROWS; i++)
			wanted[i] = erand48(seed);
		for (size_t i = 0; i < ARRAY_SIZE(terms); i++)
			columns[terms[i].column] += terms[i].factor * wanted[terms[i].row];
		for (size_t i = 0; i < ARRAY_SIZE(terms); i++)
			values[terms[i].row] += terms[i].factor * diagonal[terms[i].column] *
						columns[terms[i].column];
		sparse_factorise(sparse, diagonal, 0);
		sparse_solve(sparse, values);
		for (size_t i = 0; i < ROWS; i++)
			assert_float_equal(values[i], wanted[i], 1e-6);
	}
}

/* Counts 0 to 3: a head, two sides and a tail. Each of `evidence` is samples and instructions. */
static void solve_diamond(struct network *network, const double evidence[4][2])
{
	network_add_counts(network, 4, 1);
	network_add_balances(network, 2);
	for (uint32_t end = 0; end < 2; end++) {
		network_add_term(network, end, 3 * end, -1);
		network_add_term(network, end, 1, 1);
		network_add_term(network, end, 2, 1);
	}
	assert_true(network_prepare(network));
	for (int step = 0; step < 30; step++) {
		for (size_t i = 0; i < 4; i++) {
			network->counts.items[i].seen = evidence[i][0];
			network->counts.items[i].exposure = evidence[i][1];
		}
		network_step(network);
	}
}

static void disagreeing_blocks_are_pooled(UNUSED void **state)
{
	CLEANUP(network_free) struct network network = { 0 };

	/* Every path has 10 instructions, so 1000 samples mean 100 passes, which split 9 to 1. */
	solve_diamond(&network,
		      (const double[4][2]){ { 700, 4 }, { 180, 2 }, { 20, 2 }, { 100, 4 } });
	assert_float_equal(network.counts.items[0].value, 100, 0.01);
	assert_float_equal(network.counts.items[1].value, 90, 0.01);
	assert_float_equal(network.counts.items[2].value, 10, 0.01);
	assert_float_equal(network.counts.items[3].value, 100, 0.01);
}

static void an_edge_with_no_instructions_gets_the_rest(UNUSED void **state)
{
	CLEANUP(network_free) struct network network = { 0 };

	solve_diamond(&network,
		      (const double[4][2]){ { 4e6, 4 }, { 6e5, 2 }, { 0.05, 0 }, { 4e6, 4 } });
	assert_float_equal(network.counts.items[2].value, 7e5, 10);
}

/* Counts 2n and 2n + 1 are the sides of the nth branch, in a row of them that all run equally
 * often. */
static void counts_far_from_their_start_settle_and_stay_balanced(UNUSED void **state)
{
	enum {
		BRANCHES = 50
	};
	CLEANUP(network_free) struct network network = { 0 };
	bool is_balanced = false;

	for (unsigned i = 0; i < 2 * BRANCHES; i++)
		network_add_counts(&network, 1, i % 3 ? 1e-3 : 1e3);
	network_add_balances(&network, BRANCHES - 1);
	for (uint32_t i = 0; i < 4 * (BRANCHES - 1); i++)
		network_add_term(&network, i / 4, i / 4 * 2 + i % 4, i % 4 < 2 ? 1 : -1);
	assert_true(network_prepare(&network));

	struct count *counts = network.counts.items;

	for (unsigned step = 0; step < 80; step++) {
		/* The evidence turns round halfway. */
		for (unsigned i = 0; i < 2 * BRANCHES; i++) {
			counts[i].seen = i % 2 == step / 40 ? 1e4 : 1e-3;
			counts[i].exposure = i % 4 < 2 ? 1 : 3;
		}
		is_balanced |= network_step(&network);
		for (unsigned i = 2; is_balanced && i < 2 * BRANCHES; i += 2)
			assert_float_equal((counts[i].value + counts[i + 1].value) /
						   (counts[0].value + counts[1].value),
					   1, 1e-3);
	}
	assert_true(is_balanced);
	assert_float_equal(counts[1].value, 5000, 1);
}

static void a_count_that_must_be_zero_holds_up_no_other(UNUSED void **state)
{
	CLEANUP(network_free) struct network network = { 0 };
	bool is_balanced = false;

	network_add_counts(&network, 2, 1);
	network_add_term(&network, network_add_balances(&network, 1), 0, 1);
	assert_true(network_prepare(&network));
	vec_for_each(count, &network.counts) {
		count->seen = 50;
		count->exposure = 2;
	}
	for (int step = 0; step < 400; step++)
		is_balanced = network_step(&network);
	assert_true(is_balanced);
	assert_float_equal(network.counts.items[0].value, 0, 0.01);
	assert_float_equal(network.counts.items[1].value, 25, 0.01);
}

static void a_network_with_no_balances_is_solved(UNUSED void **state)
{
	CLEANUP(network_free) struct network network = { 0 };

	network_add_counts(&network, 1, 1);
	assert_true(network_prepare(&network));
	network.counts.items[0].seen = 50;
	network.counts.items[0].exposure = 2;
	for (int step = 0; step < 20; step++)
		network_step(&network);
	assert_float_equal(network.counts.items[0].value, 25, 0.01);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sparse_solutions_satisfy_their_equations),
		cmocka_unit_test(disagreeing_blocks_are_pooled),
		cmocka_unit_test(an_edge_with_no_instructions_gets_the_rest),
		cmocka_unit_test(counts_far_from_their_start_settle_and_stay_balanced),
		cmocka_unit_test(a_count_that_must_be_zero_holds_up_no_other),
		cmocka_unit_test(a_network_with_no_balances_is_solved),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

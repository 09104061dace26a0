/* Mehrotra's predictor-corrector method. */
#include "gcda/linear.h"

#include <math.h>

#define MAX_STEPS 150
#define STARTING_VALUE 100
/* The mean of value·slack, which is 0 at the optimum. */
#define ENOUGH_GAP 1e-11
/* No step goes further than this share of the way to 0. */
#define MOST_APPROACH 0.99
/* For equations that follow from others. */
#define RIDGE 1e-10

struct solver {
	struct linear_program *program;
	struct sparse *sparse;
	double *diagonal, *dual_errors; /* by unknown */
	double *prices, *price_steps;	/* by equation */
	double value_length, slack_length;
};

static void solver_free(struct solver *solver)
{
	sparse_free(solver->sparse);
	free(solver->diagonal);
	free(solver->dual_errors);
	free(solver->prices);
	free(solver->price_steps);
}

void linear_free(struct linear_program *program)
{
	vec_free(&program->unknowns);
	vec_free(&program->totals);
	vec_free(&program->terms);
}

uint32_t linear_add_unknown(struct linear_program *program, double cost)
{
	program->failed |=
		!vec_push(&program->unknowns,
			  (struct unknown){ .cost = cost, .value = STARTING_VALUE, .slack = 1 });
	return (uint32_t)program->unknowns.count - 1;
}

uint32_t linear_add_equation(struct linear_program *program, double total)
{
	program->failed |= !vec_push(&program->totals, total);
	return (uint32_t)program->totals.count - 1;
}

void linear_add_term(struct linear_program *program, uint32_t equation, uint32_t unknown,
		     double factor)
{
	program->failed |= !vec_push(&program->terms, (struct term){ equation, unknown, factor });
}

static void factorise(struct solver *solver)
{
	const struct linear_program *program = solver->program;

	for (size_t i = 0; i < program->unknowns.count; i++) {
		const struct unknown *unknown = &program->unknowns.items[i];

		solver->diagonal[i] = unknown->value / unknown->slack;
		solver->dual_errors[i] = unknown->cost - unknown->slack;
	}
	vec_for_each(term, &program->terms)
		solver->dual_errors[term->column] -= term->factor * solver->prices[term->row];
	sparse_factorise(solver->sparse, solver->diagonal, RIDGE);
}

static double shorten(double length, double now, double step)
{
	return step < 0 ? MIN(length, MOST_APPROACH * now / -step) : length;
}

/* Newton's step towards the equations, and towards value·slack = aim; and how far it can go. */
static void find_steps(struct solver *solver)
{
	struct linear_program *program = solver->program;
	struct unknown *unknowns = program->unknowns.items;

	for (size_t i = 0; i < program->unknowns.count; i++) {
		unknowns[i].slack_step = solver->dual_errors[i];
		unknowns[i].step = unknowns[i].aim / unknowns[i].slack -
				   solver->diagonal[i] * solver->dual_errors[i];
	}
	for (size_t i = 0; i < program->totals.count; i++)
		solver->price_steps[i] = program->totals.items[i];
	vec_for_each(term, &program->terms)
		solver->price_steps[term->row] -= term->factor * unknowns[term->column].step;
	sparse_solve(solver->sparse, solver->price_steps);
	vec_for_each(term, &program->terms)
		unknowns[term->column].slack_step -= term->factor * solver->price_steps[term->row];
	solver->value_length = 1;
	solver->slack_length = 1;
	vec_for_each(unknown, &program->unknowns) {
		unknown->step =
			(unknown->aim - unknown->value * unknown->slack_step) / unknown->slack -
			unknown->value;
		solver->value_length = shorten(solver->value_length, unknown->value, unknown->step);
		solver->slack_length =
			shorten(solver->slack_length, unknown->slack, unknown->slack_step);
	}
}

static double gap_after(const struct linear_program *program, double value_length,
			double slack_length)
{
	double sum = 0;

	vec_for_each(unknown, &program->unknowns)
		sum += (unknown->value + value_length * unknown->step) *
		       (unknown->slack + slack_length * unknown->slack_step);
	return sum / (double)program->unknowns.count;
}

/* False when no step is needed, or rounding allows none. */
static bool take_step(struct solver *solver)
{
	struct linear_program *program = solver->program;
	double gap = gap_after(program, 0, 0);

	if (gap < ENOUGH_GAP)
		return false;
	factorise(solver);
	vec_for_each(unknown, &program->unknowns)
		unknown->aim = 0;
	find_steps(solver);

	double aim =
		gap *
		pow(MIN(gap_after(program, solver->value_length, solver->slack_length) / gap, 1),
		    3);
	double reach = solver->value_length * solver->slack_length;

	vec_for_each(unknown, &program->unknowns)
		unknown->aim = aim - reach * unknown->step * unknown->slack_step;
	find_steps(solver);
	if (!isfinite(gap_after(program, solver->value_length, solver->slack_length)))
		return false;
	vec_for_each(unknown, &program->unknowns) {
		unknown->value += solver->value_length * unknown->step;
		unknown->slack += solver->slack_length * unknown->slack_step;
	}
	for (size_t i = 0; i < program->totals.count; i++)
		solver->prices[i] += solver->slack_length * solver->price_steps[i];
	return true;
}

bool linear_solve(struct linear_program *program)
{
	if (program->failed || !program->unknowns.count)
		return !program->failed;

	CLEANUP(solver_free)
	struct solver solver = {
		.program = program,
		.sparse = sparse_new(program->terms.items, program->terms.count,
				     (uint32_t)program->totals.count),
		.diagonal = calloc(program->unknowns.count, sizeof(double)),
		.dual_errors = calloc(program->unknowns.count, sizeof(double)),
		.prices = calloc(program->totals.count + 1, sizeof(double)),
		.price_steps = calloc(program->totals.count + 1, sizeof(double)),
	};

	if (!solver.sparse || !solver.diagonal || !solver.dual_errors || !solver.prices ||
	    !solver.price_steps)
		return false;
	for (unsigned step = 0; step < MAX_STEPS; step++)
		if (!take_step(&solver))
			break;
	return true;
}

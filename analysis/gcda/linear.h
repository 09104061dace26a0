/* A linear program: the cheapest values, none below 0, that satisfy some equations. */
#pragma once

#include "pgo/sparse.h"

struct unknown {
	double cost;
	double value; /* once solved */
	double slack; /* the solver's: of the dual constraint */
	double step, slack_step, aim;
};

/* A zeroed one is empty. Running out of memory sets `failed` for good. */
struct linear_program {
	VEC(struct unknown) unknowns;
	VEC(double) totals; /* by equation */
	VEC(struct term) terms;
	bool failed;
};

void linear_free(struct linear_program *program);
/* These return its number. A cost must be above 0. */
uint32_t linear_add_unknown(struct linear_program *program, double cost);
uint32_t linear_add_equation(struct linear_program *program, double total);
void linear_add_term(struct linear_program *program, uint32_t equation, uint32_t unknown,
		     double factor);
/* There must be a solution. Of several equally cheap ones it gives the middle. False if memory ran
 * out. */
bool linear_solve(struct linear_program *program);

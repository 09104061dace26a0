#include "gcda/whole_counts.h"

#include <math.h>

#define NO_ARC UINT32_MAX
#define LEAST_FLOW 0.5
#define COST_OF_FAKE_ARC 1000

/* The exit leads back to the entry, so that all flow goes in cycles. */
static uint32_t end_of(const struct gcno_arc *arc)
{
	return arc->to == GCNO_EXIT ? GCNO_ENTRY : arc->to;
}

static uint32_t fullest_way_out(const struct noted_function *function, const double *flow,
				uint32_t block)
{
	const struct noted_block *from = &function->blocks[block];
	uint32_t best = NO_ARC;

	for (uint32_t i = from->first_arc; i < from->first_arc + from->arc_count; i++)
		if (flow[i] > 0 && (best == NO_ARC || flow[i] > flow[best]))
			best = i;
	return best;
}

/* Follows the flow until it meets itself, and moves that cycle to `counts`. One arc is emptied. */
static void take_cycle(const struct noted_function *function, uint32_t start, uint32_t *ways,
		       double *flow, uint64_t *counts)
{
	const struct gcno_arc *arcs = function->arcs.items;
	uint32_t block = arcs[start].from;

	for (uint32_t last = start; ways[block] == NO_ARC; block = end_of(&arcs[last])) {
		ways[block] = fullest_way_out(function, flow, block);
		if (ways[block] == NO_ARC) {
			flow[last] = 0; /* the solver's rounding error */
			break;
		}
		last = ways[block];
	}
	if (ways[block] != NO_ARC) {
		double amount = INFINITY;
		uint32_t at = block;

		do {
			amount = MIN(amount, flow[ways[at]]);
			at = end_of(&arcs[ways[at]]);
		} while (at != block);
		do {
			flow[ways[at]] -= amount;
			counts[ways[at]] += (uint64_t)llround(amount);
			at = end_of(&arcs[ways[at]]);
		} while (at != block);
	}
	for (block = arcs[start].from; ways[block] != NO_ARC;) {
		uint32_t next = end_of(&arcs[ways[block]]);

		ways[block] = NO_ARC;
		block = next;
	}
}

bool round_counts(const struct noted_function *function, double *flow, uint64_t *counts)
{
	CLEANUP(freep) uint32_t *ways = malloc(function->block_count * sizeof(*ways));

	if (!ways)
		return false;
	for (uint32_t block = 0; block < function->block_count; block++)
		ways[block] = NO_ARC;
	for (uint32_t i = 0; i < function->arcs.count; i++)
		while (flow[i] >= LEAST_FLOW)
			take_cycle(function, i, ways, flow, counts);
	return true;
}

uint64_t block_runs(const struct noted_function *function, const uint64_t *counts, uint32_t block)
{
	const struct noted_block *from = &function->blocks[block];
	uint64_t sum = 0;

	for (uint32_t i = from->first_arc; i < from->first_arc + from->arc_count; i++)
		sum += counts[i];
	return sum;
}

/* The cheapest way from a start to a block. Arcs that have a count are free. */
struct route {
	double cost;
	uint32_t last_arc;
};

static void find_routes(const struct noted_function *function, const uint64_t *counts,
			uint32_t start, struct route *routes)
{
	for (uint32_t block = 0; block < function->block_count; block++)
		routes[block] = (struct route){ block == start ? 0 : INFINITY, NO_ARC };
	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		for (uint32_t i = 0; i < function->arcs.count; i++) {
			const struct gcno_arc *arc = &function->arcs.items[i];
			double cost = routes[arc->from].cost;

			if (!counts[i])
				cost += arc->is_fake ? COST_OF_FAKE_ARC : 2 - function->guesses[i];
			if (cost < routes[arc->to].cost) {
				routes[arc->to] = (struct route){ cost, i };
				has_changed = true;
			}
		}
	}
}

static void count_route(const struct noted_function *function, const struct route *routes,
			uint32_t block, uint64_t *counts)
{
	for (; routes[block].last_arc != NO_ARC;
	     block = function->arcs.items[routes[block].last_arc].from)
		counts[routes[block].last_arc]++;
}

/* One more pass from the entry, through that block, to the exit; if there is such a way. */
static bool pass_through(const struct noted_function *function, uint32_t block, uint64_t *counts)
{
	CLEANUP(freep) struct route *there = calloc(function->block_count, 2 * sizeof(*there));

	if (!there)
		return false;

	struct route *onward = there + function->block_count;

	find_routes(function, counts, GCNO_ENTRY, there);
	find_routes(function, counts, block, onward);
	if (isfinite(there[block].cost) && isfinite(onward[GCNO_EXIT].cost)) {
		count_route(function, there, block, counts);
		count_route(function, onward, GCNO_EXIT, counts);
	}
	return true;
}

static bool connect_loops(const struct noted_function *function, uint64_t *counts)
{
	CLEANUP(freep) struct route *routes = calloc(function->block_count, sizeof(*routes));

	if (!routes)
		return false;
	find_routes(function, counts, GCNO_ENTRY, routes);
	for (uint32_t block = 0; block < function->block_count; block++) {
		if (routes[block].cost <= 0 || !block_runs(function, counts, block))
			continue;
		if (!pass_through(function, block, counts))
			return false;
		find_routes(function, counts, GCNO_ENTRY, routes);
	}
	return true;
}

/* A function's best call: one that runs, or else one in a function that does. */
struct best_call {
	uint32_t caller, block;
	unsigned merit; /* 0 if there is none */
};

enum {
	MERIT_EXISTS = 1,
	MERIT_CALLER_RUNS,
	MERIT_RUNS,
};

static void find_best_calls(const struct notes *notes, uint64_t **counts, struct best_call *best)
{
	for (uint32_t i = 0; i < notes->functions.count; i++) {
		const struct noted_function *caller = &notes->functions.items[i];

		vec_for_each(call, &caller->calls) {
			uint32_t callee = notes_find_callee(notes, caller, call);
			unsigned merit = block_runs(caller, counts[i], GCNO_ENTRY)
						 ? MERIT_CALLER_RUNS
						 : MERIT_EXISTS;

			if (block_runs(caller, counts[i], call->block))
				merit = MERIT_RUNS;
			if (callee != NO_FUNCTION && callee != i && merit > best[callee].merit)
				best[callee] = (struct best_call){ i, call->block, merit };
		}
	}
}

/* Up the calls from a function that has gained its first entry, to one that had some. */
static bool connect_callers(const struct notes *notes, uint64_t **counts,
			    const struct best_call *best, uint32_t number)
{
	for (bool is_new = true;
	     is_new && best[number].merit && best[number].merit != MERIT_RUNS;) {
		struct best_call call = best[number];
		const struct noted_function *caller = &notes->functions.items[call.caller];
		bool was_entered = block_runs(caller, counts[call.caller], GCNO_ENTRY);

		if (!pass_through(caller, call.block, counts[call.caller]))
			return false;
		is_new = !was_entered && block_runs(caller, counts[call.caller], GCNO_ENTRY);
		number = call.caller;
	}
	return true;
}

bool connect_counts(const struct notes *notes, uint64_t **counts)
{
	CLEANUP(freep) struct best_call *best = calloc(notes->functions.count, sizeof(*best));

	if (!best)
		return false;
	find_best_calls(notes, counts, best);
	for (uint32_t i = 0; i < notes->functions.count; i++) {
		const struct noted_function *function = &notes->functions.items[i];
		bool was_entered = block_runs(function, counts[i], GCNO_ENTRY);

		if (!connect_loops(function, counts[i]))
			return false;
		if (!was_entered && block_runs(function, counts[i], GCNO_ENTRY) &&
		    !connect_callers(notes, counts, best, i))
			return false;
	}
	return true;
}

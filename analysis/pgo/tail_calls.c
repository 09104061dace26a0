#include "pgo/tail_calls.h"

#define MAX_CHAIN 4

uint32_t model_find_function(const struct model *model, uint64_t start)
{
	const struct function_runs *function = run_counts_function(model->counts, start);
	uint32_t number =
		function ? (uint32_t)(function - model->counts->functions.items) : OUTSIDE;

	return function && model->functions[number].graph.blocks.count ? number : OUTSIDE;
}

bool is_open_jump(const struct graph *graph, const struct edge *edge)
{
	return edge->from != OUTSIDE && edge->to != OUTSIDE && edge->to == graph->open_junction;
}

static enum reach reach_within(const struct model *model, uint64_t from, uint64_t to,
			       unsigned steps)
{
	uint32_t number = model_find_function(model, from);
	enum reach best = REACH_NONE;

	if (number == OUTSIDE || !steps)
		return REACH_NONE;

	const struct graph *graph = &model->functions[number].graph;

	vec_for_each(edge, &graph->edges) {
		const struct instruction *jump =
			edge->call == OUTSIDE ? NULL : &graph->instructions.all.items[edge->call];
		enum reach reach = is_open_jump(graph, edge) ? REACH_BY_OPEN_JUMP : REACH_NONE;

		if (jump && jump->flow == FLOW_JUMP && jump->target == to)
			return REACH_DIRECTLY;
		if (jump && jump->flow == FLOW_JUMP)
			reach = reach_within(model, jump->target, to, steps - 1);
		best = MAX(best, reach);
	}
	return best;
}

enum reach tail_call_reach(const struct model *model, uint64_t from, uint64_t to)
{
	return reach_within(model, from, to, MAX_CHAIN);
}

#include "pgo/shadows.h"

/* The solver first finds balanced counts, then learns the costs, and then settles. */
#define ROUGH_STEPS 20
#define LEARNING_STEPS 56
#define SETTLING_STEPS 8
/* Of the scatter, from one step to the next. */
#define LARGE_CHANGE 1.5
/* A large program may need more, until a step goes the whole way. */
#define MAX_STEPS 200
/* Beliefs are about ratios, and without this would let counts sink together without end. */
#define NEGLIGIBLE_COUNT 1e-3

static void model_free(struct model *model)
{
	for (size_t i = 0; model->functions && i < model->counts->functions.count; i++) {
		graph_free(&model->functions[i].graph);
		free(model->functions[i].edge_counts);
	}
	free(model->functions);
	network_free(&model->network);
	costs_free(&model->costs);
	vec_free(&model->calls);
	vec_free(&model->beliefs);
}

/* A cold part belongs to its function's graph. It stands alone only if that has no samples. */
static bool build_graphs(struct model *model, struct code *code, bool of_cold_parts)
{
	for (size_t i = 0; i < model->counts->functions.count; i++) {
		struct function_runs *function = &model->counts->functions.items[i], *part;
		struct graph *graph = &model->functions[i].graph;

		if (is_cold_part(&function->symbol) != of_cold_parts ||
		    (of_cold_parts && function->samples <= 0))
			continue;
		if (!graph_build(graph, code, &function->symbol))
			return false;
		function->is_unsound = !graph->is_sound;
		part = graph->cold_part
			       ? run_counts_function(model->counts, graph->cold_part->start)
			       : NULL;
		if (part) {
			function->samples += part->samples;
			part->samples = 0;
		}
	}
	return true;
}

/* One end of a block, where the counts of its edges must add up to its own. */
struct end {
	uint32_t edge_count, balance;
	bool is_its_edge;
};

/* A block's only edge at one end needs no count of its own, which halves the network. */
static uint32_t count_of_edge(struct model *model, const struct modelled_function *function,
			      const struct edge *edge, struct end *ins, struct end *outs,
			      double start)
{
	if (edge->to != OUTSIDE && ins[edge->to].edge_count == 1) {
		ins[edge->to].is_its_edge = true;
		return function->first_block + edge->to;
	}
	if (edge->from != OUTSIDE && outs[edge->from].edge_count == 1) {
		outs[edge->from].is_its_edge = true;
		return function->first_block + edge->from;
	}
	return network_add_counts(&model->network, 1, start);
}

static void add_balances(struct model *model, const struct modelled_function *function,
			 struct end *ends)
{
	for (uint32_t i = 0; i < function->graph.blocks.count; i++) {
		if (ends[i].is_its_edge)
			continue;
		ends[i].balance = network_add_balances(&model->network, 1);
		network_add_term(&model->network, ends[i].balance, function->first_block + i, -1);
	}
}

static bool add_function(struct model *model, struct modelled_function *function, double start)
{
	const struct graph *graph = &function->graph;
	CLEANUP(freep) struct end *ins = calloc(graph->blocks.count + 1, 2 * sizeof(*ins));

	function->edge_counts = calloc(graph->edges.count + 1, sizeof(uint32_t));
	if (!ins || !function->edge_counts)
		return false;

	struct end *outs = ins + graph->blocks.count;

	function->first_block = network_add_counts(&model->network, graph->blocks.count, start);
	vec_for_each(edge, &graph->edges) {
		if (edge->to != OUTSIDE)
			ins[edge->to].edge_count++;
		if (edge->from != OUTSIDE)
			outs[edge->from].edge_count++;
	}
	for (size_t i = 0; i < graph->edges.count; i++)
		function->edge_counts[i] =
			count_of_edge(model, function, &graph->edges.items[i], ins, outs, start);
	add_balances(model, function, ins);
	add_balances(model, function, outs);
	for (size_t i = 0; i < graph->edges.count; i++) {
		const struct edge *edge = &graph->edges.items[i];
		struct belief even_split = { function->edge_counts[i], OUTSIDE, FAINT_BELIEF };

		if (edge->to != OUTSIDE && !ins[edge->to].is_its_edge)
			network_add_term(&model->network, ins[edge->to].balance, even_split.part,
					 1);
		if (edge->from != OUTSIDE) {
			if (!outs[edge->from].is_its_edge)
				network_add_term(&model->network, outs[edge->from].balance,
						 even_split.part, 1);
			even_split.whole = function->first_block + edge->from;
		}
		model_believe(model, even_split);
	}
	return costs_observe(&model->costs, graph, function->first_block, model->samples);
}

static bool take_step(struct model *model, bool is_robust)
{
	struct count *counts = model->network.counts.items;

	vec_for_each(count, &model->network.counts) {
		/* A slight pull towards where it is, so that none is without evidence. */
		count->seen = FAINT_BELIEF / 100;
		count->exposure = count->seen / (count->value + NEGLIGIBLE_COUNT);
	}
	vec_for_each(belief, &model->beliefs) {
		counts[belief->part].seen += belief->samples;
		if (belief->whole != OUTSIDE)
			counts[belief->whole].exposure +=
				belief->samples / (counts[belief->whole].value + NEGLIGIBLE_COUNT);
	}
	costs_weigh(&model->costs, counts, is_robust);
	return network_step(&model->network);
}

static void settle(struct model *model, unsigned least_steps, bool is_robust)
{
	for (unsigned step = 1; step < MAX_STEPS; step++)
		if (take_step(model, is_robust) && step >= least_steps)
			return;
}

static void solve(struct model *model)
{
	settle(model, ROUGH_STEPS, false);
	for (unsigned step = 0; step < LEARNING_STEPS; step++) {
		double variance = model->costs.variance;

		costs_learn(&model->costs, model->network.counts.items, step % TRAIT_COUNT);
		model_cast_shadows(model);
		/* The solver overshoots when all weights change, and the factors must not learn
		 * that. */
		if (MAX(variance, model->costs.variance) >
			    LARGE_CHANGE * MIN(variance, model->costs.variance) ||
		    !step)
			settle(model, SETTLING_STEPS, true);
		else
			take_step(model, true);
	}
	settle(model, SETTLING_STEPS, true);
}

static double count_of(const struct model *model, uint32_t count)
{
	return model->network.counts.items[count].value / model->costs.scale;
}

static bool take_function(struct model *model, size_t number)
{
	struct function_runs *counted = &model->counts->functions.items[number];
	struct modelled_function *function = &model->functions[number];
	const struct graph *graph = &counted->graph;

	counted->graph = function->graph;
	function->graph = (struct graph){ 0 };
	counted->block_counts = calloc(graph->blocks.count + 1, sizeof(double));
	counted->edge_counts = calloc(graph->edges.count + 1, sizeof(double));
	if (!counted->block_counts || !counted->edge_counts)
		return false;
	for (size_t i = 0; i < graph->edges.count; i++)
		counted->edge_counts[i] = count_of(model, function->edge_counts[i]);
	counted->entries = counted->edge_counts[0];
	counted->first_address = model->counts->addresses.count;
	for (uint32_t i = 0; i < graph->blocks.count; i++) {
		const struct block *block = &graph->blocks.items[i];

		counted->block_counts[i] = count_of(model, function->first_block + i);
		counted->address_count += block->count;
		for (uint32_t at = block->first; at < block->first + block->count; at++)
			if (!vec_push(&model->counts->addresses,
				      (struct counted_address){
					      graph->instructions.all.items[at].address,
					      counted->block_counts[i] }))
				return false;
	}
	return true;
}

static bool take_counts(struct model *model)
{
	vec_for_each(call, &model->calls)
		if (model_is_sure_of(model, call) &&
		    !vec_push(&model->counts->calls,
			      (struct counted_call){ call->site, call->callee,
						     count_of(model, call->count), call->caller,
						     call->kind == CALL_INDIRECT }))
			return false;
	for (size_t i = 0; i < model->counts->functions.count; i++)
		if (!take_function(model, i))
			return false;
	return true;
}

bool run_counts_infer(struct run_counts *counts, const struct samples *samples, struct error *error)
{
	CLEANUP(code_freep) struct code *code = code_open(samples->binary, error);
	CLEANUP(model_free) struct model model = { .samples = samples, .counts = counts };

	costs_init(&model.costs, samples);
	if (!code)
		return false;
	if (!run_counts_list_functions(counts, samples))
		return fail_memory(error);
	model.functions = calloc(counts->functions.count + 1, sizeof(*model.functions));
	if (!model.functions || !build_graphs(&model, code, false) ||
	    !build_graphs(&model, code, true))
		return fail_memory(error);
	for (size_t i = 0; i < counts->functions.count; i++) {
		double size = (double)model.functions[i].graph.instructions.all.count;

		if (!add_function(&model, &model.functions[i],
				  (counts->functions.items[i].samples * model.costs.scale + 1) /
					  (size + 1)))
			return fail_memory(error);
	}
	model_link_calls(&model);
	if (!network_prepare(&model.network))
		return fail_memory(error);
	solve(&model);
	return (!model.network.failed && take_counts(&model)) || fail_memory(error);
}

/* Balances across functions: direct calls come from the code, and the others from the stacks. */
#include "pgo/model.h"

/*
 * Stacks tell how a function's time divides among its callers, but calls differ in cost. However
 * many stacks there are, they count as no more than this many samples of how its calls divide.
 */
#define MAX_BELIEF_IN_SHARES 4
/* Of a function's calls, where the code shows callers and the stacks cannot tell about others. */
#define USUAL_UNKNOWN_SHARE 0.01

/* That `part` is to `whole` as the samples `seen` under the one are to `all` under the other. */
static void believe_stacks(struct model *model, uint32_t part, uint32_t whole, double seen,
			   double all)
{
	/* Half a sample more, since seeing none does not mean that there are none. */
	double share = (seen + 0.5) / (all + 0.5);
	double samples = MAX_BELIEF_IN_SHARES * all / (MAX_BELIEF_IN_SHARES + all);

	model_believe(model, (struct belief){ part, whole, share * (FAINT_BELIEF + samples) });
}

static void add_call(struct model *model, struct modelled_call call)
{
	model->network.failed |= !vec_push(&model->calls, call);
}

/* The sampled calls from that instruction are those from the result up to `*end`. */
static const struct sampled_call *find_sampled(const struct samples *samples,
					       const struct instruction *site,
					       const struct sampled_call **end)
{
	const struct sampled_call *first =
		vec_floor(&samples->calls, site, site->address + site->size - 1);

	*end = first = first ? first + 1 : NULL;
	while (first && first > samples->calls.items && first[-1].site >= site->address)
		first--;
	return first;
}

/* Divides a call among the functions that the stacks show under it, and a rest. */
static void divide_call(struct model *model, const struct instruction *site,
			struct modelled_call whole)
{
	struct network *network = &model->network;
	const struct sampled_call *end, *sampled = find_sampled(model->samples, site, &end);
	uint32_t balance = OUTSIDE;
	double ours = 0, others = 0;

	for (; sampled != end; sampled++) {
		struct modelled_call part = whole;

		if (!run_counts_function(model->counts, sampled->callee)) {
			others += sampled->self + 1;
			continue;
		}
		if (balance == OUTSIDE)
			balance = network_add_balances(network, 1);
		part.callee = sampled->callee;
		part.count = network_add_counts(network, 1, 1);
		part.self = sampled->self;
		part.kind = site->target ? CALL_ONWARD : CALL_INDIRECT;
		network_add_term(network, balance, part.count, 1);
		model_believe(model, (struct belief){ part.count, whole.count, FAINT_BELIEF });
		add_call(model, part);
		ours += sampled->self + 1;
	}
	if (balance == OUTSIDE)
		return;

	uint32_t rest = network_add_counts(network, 1, 1);

	network_add_term(network, balance, rest, 1);
	network_add_term(network, balance, whole.count, -1);
	/* Different callees differ in cost without bound, so the stacks only tell that there is a
	 * rest. */
	model_believe(model, (struct belief){ rest, whole.count,
					      FAINT_BELIEF / (others > 0 ? 1 : ours + 1) });
}

static void add_site(struct model *model, uint32_t caller, const struct instruction *site,
		     uint32_t count)
{
	struct modelled_call call = { site->address, site->target, caller, count, 0, CALL_DIRECT };
	const struct sampled_call *end, *sampled = find_sampled(model->samples, site, &end);

	for (; sampled != end; sampled++)
		call.self += sampled->callee == site->target ? sampled->self : 0;
	if (site->target)
		add_call(model, call);
	if (!run_counts_function(model->counts, site->target))
		divide_call(model, site, call);
}

static void add_sites(struct model *model, uint32_t caller)
{
	const struct modelled_function *function = &model->functions[caller];
	const struct graph *graph = &function->graph;
	const struct instruction *all = graph->instructions.all.items;

	for (uint32_t number = 0; number < graph->blocks.count; number++) {
		const struct block *block = &graph->blocks.items[number];

		for (uint32_t i = block->first; i < block->first + block->count; i++)
			if (all[i].flow == FLOW_CALL && !all[i].is_conditional)
				add_site(model, caller, &all[i], function->first_block + number);
	}
	for (uint32_t number = 0; number < graph->edges.count; number++)
		if (graph->edges.items[number].call != OUTSIDE)
			add_site(model, caller, &all[graph->edges.items[number].call],
				 function->edge_counts[number]);
}

struct callers {
	uint32_t balance;
	double sampled, known; /* the function's own samples with a caller; with one in the model */
	unsigned tail_calls;
	bool exist;
};

/* The number of the function that starts there and has a graph, or OUTSIDE. */
static uint32_t find_function(const struct model *model, uint64_t start)
{
	const struct function_runs *function = run_counts_function(model->counts, start);
	uint32_t number =
		function ? (uint32_t)(function - model->counts->functions.items) : OUTSIDE;

	return function && model->functions[number].graph.blocks.count ? number : OUTSIDE;
}

static bool is_tail_call(const struct model *model, const struct modelled_call *call)
{
	const struct graph *graph = &model->functions[call->caller].graph;

	return graph->instructions.all.items[graph_find(graph, call->site)].flow == FLOW_JUMP;
}

static void add_caller(struct model *model, const struct modelled_call *call,
		       struct callers *callers, uint32_t entries)
{
	if (!callers->exist)
		callers->balance = network_add_balances(&model->network, 1);
	callers->exist = true;
	network_add_term(&model->network, callers->balance, call->count, 1);
	/* A tail call leaves no frame, so its samples seem to be of an unknown caller. */
	if (is_tail_call(model, call) && callers->sampled > 0)
		believe_stacks(model, call->count, entries,
			       MAX(callers->sampled - callers->known, 0) / callers->tail_calls,
			       callers->sampled);
	else if (callers->sampled > 0)
		believe_stacks(model, call->count, entries, call->self, callers->sampled);
	else
		model_believe(model, (struct belief){ call->count, entries, FAINT_BELIEF });
}

/* A function's entries are the calls in the model, and a rest that the stacks put a bound on. */
static void balance_entries(struct model *model, const struct callers *callers, uint32_t entries)
{
	uint32_t rest = network_add_counts(&model->network, 1, 1);
	double unknown = MAX(callers->sampled - callers->known, 0);

	network_add_term(&model->network, callers->balance, rest, 1);
	network_add_term(&model->network, callers->balance, entries, -1);
	if (callers->tail_calls || callers->sampled <= 0)
		model_believe(model,
			      (struct belief){ rest, entries, USUAL_UNKNOWN_SHARE * FAINT_BELIEF });
	else
		believe_stacks(model, rest, entries, unknown, callers->sampled);
}

void model_link_calls(struct model *model)
{
	size_t function_count = model->counts->functions.count;
	CLEANUP(freep) struct callers *all = calloc(function_count + 1, sizeof(*all));
	uint32_t callee;

	model->network.failed |= !all;
	if (!all)
		return;
	for (uint32_t i = 0; i < function_count; i++)
		add_sites(model, i);
	vec_for_each(sampled, &model->samples->calls) {
		callee = find_function(model, sampled->callee);
		if (callee != OUTSIDE)
			all[callee].sampled += sampled->self;
	}
	vec_for_each(call, &model->calls) {
		callee = find_function(model, call->callee);
		if (callee == OUTSIDE)
			continue;
		all[callee].known += call->self;
		all[callee].tail_calls += is_tail_call(model, call);
	}
	vec_for_each(call, &model->calls) {
		callee = find_function(model, call->callee);
		if (callee != OUTSIDE)
			add_caller(model, call, &all[callee],
				   model->functions[callee].edge_counts[0]);
	}
	for (uint32_t i = 0; i < function_count; i++)
		if (all[i].exist)
			balance_entries(model, &all[i], model->functions[i].edge_counts[0]);
}

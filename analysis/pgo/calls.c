/* Balances across functions: direct calls come from the code, and the others from the stacks. */
#include "pgo/tail_calls.h"

/*
 * Stacks tell how a function's time divides among its callers, but calls differ in cost. However
 * many stacks there are, they count as no more than this many samples of how its calls divide.
 */
#define MAX_BELIEF_IN_SHARES 4
/* One caller that is in every stack leaves nothing to divide, so more stacks do count. */
#define STACKS_FOR_A_SAMPLE 10
/* Of a function's calls, where the code shows callers and the stacks cannot tell about others. */
#define USUAL_UNKNOWN_SHARE 0.01
/* More are a computed goto. */
#define MAX_OPEN_JUMPS 4
/* A doubtful call is believed if the counts need it for this share of its callee's entries. */
#define LEAST_SHARE_IF_DOUBTFUL 0.5

static double belief_in_shares(double stacks)
{
	return MAX_BELIEF_IN_SHARES * stacks / (MAX_BELIEF_IN_SHARES + stacks);
}

/* That `part` is to `whole` as the samples `seen` under the one are to `all` under the other. */
static void believe_stacks(struct model *model, uint32_t part, uint32_t whole, double seen,
			   double all)
{
	/* Half a sample more, since seeing none does not mean that there are none. */
	double share = (seen + 0.5) / (all + 0.5);
	double samples = belief_in_shares(all);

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

/* The functions that one call may lead to. A callee of 0 is in another file. */
struct callees {
	VEC(struct modelled_call) all;
};

static void callees_free(struct callees *callees)
{
	vec_free(&callees->all);
}

static void add_callee(struct model *model, struct callees *callees, struct modelled_call callee)
{
	vec_for_each(known, &callees->all)
		if (known->callee == callee.callee) {
			known->self += callee.self;
			return;
		}
	model->network.failed |= !vec_push(&callees->all, callee);
}

/* Divides count `whole` among those calls, and a rest. */
static void divide_call(struct model *model, const struct callees *callees, uint32_t whole)
{
	struct network *network = &model->network;
	uint32_t balance = OUTSIDE;
	double ours = 0, others = 0;

	vec_for_each(callee, &callees->all) {
		struct modelled_call part = *callee;

		if (!run_counts_function(model->counts, part.callee)) {
			others += part.self + 1;
			continue;
		}
		if (balance == OUTSIDE)
			balance = network_add_balances(network, 1);
		part.count = network_add_counts(network, 1, 1);
		network_add_term(network, balance, part.count, 1);
		model_believe(model, (struct belief){ part.count, whole, FAINT_BELIEF });
		ours += part.self + 1;
		add_call(model, part);
	}
	if (balance == OUTSIDE)
		return;

	uint32_t rest = network_add_counts(network, 1, 1);

	network_add_term(network, balance, rest, 1);
	network_add_term(network, balance, whole, -1);
	/* Different callees differ in cost without bound, so the stacks only tell that there is a
	 * rest. */
	model_believe(model,
		      (struct belief){ rest, whole, FAINT_BELIEF / (others > 0 ? 1 : ours + 1) });
}

/* `from` was called where the stacks show `to`. If only an open jump can join them, it is noted. */
static enum reach note_jump(struct model *model, struct callees *jumps, uint64_t from, uint64_t to)
{
	enum reach reach = from == to ? REACH_NONE : tail_call_reach(model, from, to);

	if (reach == REACH_BY_OPEN_JUMP)
		add_callee(model, &jumps[model_find_function(model, from)],
			   (struct modelled_call){ .callee = to });
	return reach;
}

static void add_site(struct model *model, struct callees *jumps, uint32_t caller,
		     const struct instruction *site, uint32_t count)
{
	struct modelled_call call = { site->address, site->target, caller, count,
				      .kind = CALL_DIRECT };
	const struct sampled_call *end, *first = find_sampled(model->samples, site, &end);
	CLEANUP(callees_free) struct callees callees = { 0 };

	for (const struct sampled_call *sampled = first; sampled != end; sampled++) {
		struct modelled_call part = { site->address, sampled->callee, caller,
					      .self = sampled->self,
					      .kind = site->target ? CALL_ONWARD : CALL_INDIRECT };

		call.self += sampled->callee == site->target ? sampled->self : 0;
		if (site->target)
			note_jump(model, jumps, site->target, sampled->callee);
		for (const struct sampled_call *other = first; !site->target && other != end;
		     other++)
			part.is_doubtful |= note_jump(model, jumps, other->callee,
						      sampled->callee) != REACH_NONE;
		add_callee(model, &callees, part);
	}
	if (site->target)
		add_call(model, call);
	if (!run_counts_function(model->counts, site->target))
		divide_call(model, &callees, count);
}

static void add_sites(struct model *model, struct callees *jumps, uint32_t caller)
{
	const struct modelled_function *function = &model->functions[caller];
	const struct graph *graph = &function->graph;
	const struct instruction *all = graph->instructions.all.items;

	for (uint32_t number = 0; number < graph->blocks.count; number++) {
		const struct block *block = &graph->blocks.items[number];

		for (uint32_t i = block->first; i < block->first + block->count; i++)
			if (all[i].flow == FLOW_CALL && !all[i].is_conditional)
				add_site(model, jumps, caller, &all[i],
					 function->first_block + number);
	}
	for (uint32_t number = 0; number < graph->edges.count; number++)
		if (graph->edges.items[number].call != OUTSIDE)
			add_site(model, jumps, caller, &all[graph->edges.items[number].call],
				 function->edge_counts[number]);
}

/* Of several open jumps in a function, nothing tells which one leads where. */
static void add_open_jumps(struct model *model, struct callees *callees, uint32_t caller)
{
	const struct modelled_function *function = &model->functions[caller];
	const struct graph *graph = &function->graph;
	size_t jump_count = 0;

	vec_for_each(edge, &graph->edges)
		jump_count += is_open_jump(graph, edge);
	vec_for_each(edge, &graph->edges) {
		if (!is_open_jump(graph, edge) || jump_count > MAX_OPEN_JUMPS)
			continue;

		const struct block *block = &graph->blocks.items[edge->from];

		vec_for_each(callee, &callees->all) {
			callee->site =
				graph->instructions.all.items[block->first + block->count - 1]
					.address;
			callee->caller = caller;
			callee->kind = jump_count == 1 ? CALL_INDIRECT : CALL_ONWARD;
			callee->is_doubtful = true;
		}
		divide_call(model, callees, function->edge_counts[edge - graph->edges.items]);
	}
}

static int compare_callers(const void *left, const void *right)
{
	const struct modelled_call *a = left, *b = right;

	return COMPARE(a->caller, b->caller) ?: COMPARE(a->site, b->site) ?: COMPARE(a->count, b->count);
}

static void add_calls(struct model *model)
{
	size_t function_count = model->counts->functions.count;
	CLEANUP(freep) struct callees *jumps = calloc(function_count + 1, sizeof(*jumps));

	model->network.failed |= !jumps;
	for (uint32_t i = 0; jumps && i < function_count; i++)
		add_sites(model, jumps, i);
	for (uint32_t i = 0; jumps && i < function_count; i++) {
		add_open_jumps(model, &jumps[i], i);
		callees_free(&jumps[i]);
	}
	vec_sort(&model->calls, compare_callers);
}

struct callers {
	uint32_t balance;
	double sampled, known; /* the function's own samples with a caller; with one in the model */
	unsigned sites, tail_calls;
	bool exist;
};

static bool is_tail_call(const struct model *model, const struct modelled_call *call)
{
	const struct graph *graph = &model->functions[call->caller].graph;

	return graph->instructions.all.items[graph_find(graph, call->site)].flow == FLOW_JUMP;
}

static double belief_in_sole_caller(double stacks)
{
	return FAINT_BELIEF + MAX(belief_in_shares(stacks), stacks / STACKS_FOR_A_SAMPLE);
}

static void add_caller(struct model *model, const struct modelled_call *call,
		       struct callers *callers, uint32_t entries)
{
	if (!callers->exist)
		callers->balance = network_add_balances(&model->network, 1);
	callers->exist = true;
	network_add_term(&model->network, callers->balance, call->count, 1);
	/* A tail call leaves no frame, so its samples seem to be of an unknown caller. */
	if (call->is_doubtful || callers->sampled <= 0)
		model_believe(model, (struct belief){ call->count, entries, FAINT_BELIEF });
	else if (is_tail_call(model, call))
		believe_stacks(model, call->count, entries,
			       MAX(callers->sampled - callers->known, 0) / callers->tail_calls,
			       callers->sampled);
	else if (callers->sites == 1 && callers->known >= callers->sampled)
		model_believe(model, (struct belief){ call->count, entries,
						      belief_in_sole_caller(callers->sampled) });
	else
		believe_stacks(model, call->count, entries, call->self, callers->sampled);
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
	add_calls(model);
	vec_for_each(sampled, &model->samples->calls) {
		callee = model_find_function(model, sampled->callee);
		if (callee != OUTSIDE)
			all[callee].sampled += sampled->self;
	}
	vec_for_each(call, &model->calls) {
		callee = model_find_function(model, call->callee);
		if (callee == OUTSIDE)
			continue;
		all[callee].known += call->is_doubtful ? 0 : call->self;
		all[callee].sites++;
		all[callee].tail_calls += call->is_doubtful || is_tail_call(model, call);
	}
	vec_for_each(call, &model->calls) {
		callee = model_find_function(model, call->callee);
		if (callee != OUTSIDE)
			add_caller(model, call, &all[callee],
				   model->functions[callee].edge_counts[0]);
	}
	for (uint32_t i = 0; i < function_count; i++)
		if (all[i].exist)
			balance_entries(model, &all[i], model->functions[i].edge_counts[0]);
}

bool model_is_sure_of(const struct model *model, const struct modelled_call *call)
{
	const struct count *counts = model->network.counts.items;
	uint32_t callee = model_find_function(model, call->callee);

	if (call->kind == CALL_ONWARD)
		return false;
	if (!call->is_doubtful)
		return true;
	return callee != OUTSIDE &&
	       counts[call->count].value >
		       LEAST_SHARE_IF_DOUBTFUL *
			       counts[model->functions[callee].edge_counts[0]].value;
}

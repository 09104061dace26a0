/* One linear program for the whole program, in which each departure from the evidence has a cost.
 */
#include "gcda/flow.h"

#include <math.h>

#include "gcda/facts.h"
#include "gcda/linear.h"
#include "gcda/whole_counts.h"

/* A path with a thousandth of a sample for each instruction is the faintest that has a count. */
#define COUNTS_PER_SAMPLE 1000
/* Larger counts are scaled down to this, so that the costs below keep their order. */
#define HIGHEST_COUNT 1e4

/* All of a large program is under some function that was seen, and would take long to solve. */
#define MAX_UNSEEN_DEPTH 1

#define COST_OF_ANY 1e-6
#define COST_OF_NO_RETURN 20
#define COST_OF_NEVER 1
#define COST_OF_CALLERS 2
#define COST_OF_FEWER_ENTRIES 3

struct trust {
	double below, above;
};

/* Jump threading skips tests and markers, so more than was seen is cheap for those. */
static const struct trust trust_in[STATEMENT_KIND_COUNT] = {
	[STATEMENT_CALL] = { 3, 3 },	  [STATEMENT_STORE] = { 2, 2 },
	[STATEMENT_BRANCH] = { 2, 0.2 },  [STATEMENT_MARKER] = { 1, 0.2 },
	[STATEMENT_OTHER] = { 0.3, 0.1 },
};

static const double trust_in_share[] = {
	[SHARE_GUESSED] = 0.005, [SHARE_REPEATED] = 0.05, [SHARE_MEASURED] = 0.3
};

/* Numbers of unknowns and equations. */
struct live_function {
	bool is_live;
	unsigned depth; /* of calls, under a function that was seen */
	uint32_t first_arc, callers;
	uint32_t *blocks;
	double indirect_calls;
};

struct flow_model {
	const struct evidence *evidence;
	const struct notes *notes;
	struct facts *facts;
	struct live_function *functions;
	struct linear_program program;
	double unit;
};

static void flow_model_free(struct flow_model *model)
{
	for (size_t i = 0; model->facts && model->functions && i < model->notes->functions.count;
	     i++) {
		facts_free(&model->facts[i]);
		free(model->functions[i].blocks);
	}
	free(model->facts);
	free(model->functions);
	linear_free(&model->program);
}

void arc_counts_free(struct arc_counts *counts)
{
	for (size_t i = 0; i < counts->function_count; i++)
		free(counts->functions[i]);
	free(counts->functions);
}

/* A function that GCC folded into another has no code of its own, and shares that one's counts. */
static uint32_t stand_in(const struct flow_model *model, uint32_t function)
{
	if (function == NO_FUNCTION || model->facts[function].all.count ||
	    model->evidence->functions[function].twin == NO_FUNCTION)
		return function;
	return model->evidence->functions[function].twin;
}

static uint32_t callee_of(const struct flow_model *model, const struct noted_function *caller,
			  const struct noted_call *call)
{
	return stand_in(model, notes_find_callee(model->notes, caller, call));
}

static void add_callees(struct flow_model *model, uint32_t number)
{
	const struct noted_function *caller = &model->notes->functions.items[number];

	vec_for_each(call, &caller->calls) {
		uint32_t callee = callee_of(model, caller, call);

		if (callee != NO_FUNCTION && !model->functions[callee].is_live) {
			model->functions[callee].is_live = true;
			model->functions[callee].depth = model->functions[number].depth + 1;
		}
	}
}

/* Those that were seen, and their callees, which may have run too briefly for that. */
static void choose_live(struct flow_model *model)
{
	for (uint32_t i = 0; i < model->notes->functions.count; i++) {
		model->functions[i].is_live =
			model->evidence->functions[i].entered > 0 || model->facts[i].highest > 0;
		model->unit = MAX(model->unit, model->facts[i].highest / HIGHEST_COUNT);
	}
	for (unsigned depth = 0; depth < MAX_UNSEEN_DEPTH; depth++)
		for (uint32_t i = 0; i < model->notes->functions.count; i++)
			if (model->functions[i].is_live && model->functions[i].depth == depth)
				add_callees(model, i);
}

/* The chance error of a count grows as its root. */
static double weight_of(const struct flow_model *model, double count)
{
	return 1 / sqrt(count / model->unit + 1);
}

/* An equation whose terms cost so much for each unit by which they miss `total`. */
static uint32_t prefer(struct flow_model *model, double total, struct trust trust)
{
	struct linear_program *program = &model->program;
	uint32_t equation = linear_add_equation(program, total / model->unit);

	linear_add_term(program, equation,
			linear_add_unknown(program, trust.below + COST_OF_ANY / 100), 1);
	linear_add_term(program, equation,
			linear_add_unknown(program, trust.above + COST_OF_ANY / 100), -1);
	return equation;
}

/* The notes show a computed goto as a fake arc to the exit, and fake arcs from the entry. */
static int side_of_jump(const struct noted_function *function, const struct gcno_arc *arc)
{
	if (!arc->is_fake)
		return 0;
	return arc->from == GCNO_ENTRY ? 1 : -function->blocks[arc->from].is_dispatcher;
}

static void add_arcs(struct flow_model *model, const struct noted_function *function,
		     struct live_function *live)
{
	struct linear_program *program = &model->program;
	uint32_t first_balance = (uint32_t)program->totals.count;

	/* Two balances for each block, its way in and its way out. Those into the entry are the
	 * jumps'. */
	for (uint32_t block = 0; block < function->block_count; block++) {
		uint32_t in = linear_add_equation(program, 0);
		uint32_t out = linear_add_equation(program, 0);

		live->blocks[block] = linear_add_unknown(program, COST_OF_ANY);
		if (block != GCNO_ENTRY)
			linear_add_term(program, in, live->blocks[block], -1);
		if (block != GCNO_EXIT)
			linear_add_term(program, out, live->blocks[block], -1);
	}
	live->first_arc = (uint32_t)program->unknowns.count;
	vec_for_each(arc, &function->arcs) {
		int side = side_of_jump(function, arc);
		uint32_t count = linear_add_unknown(
			program, arc->is_fake && !side ? COST_OF_NO_RETURN : COST_OF_ANY);

		linear_add_term(program, first_balance + 2 * arc->to, count, 1);
		if (side <= 0)
			linear_add_term(program, first_balance + 2 * arc->from + 1, count, 1);
		if (side)
			linear_add_term(program, first_balance + 2 * GCNO_ENTRY, count, side);
	}
}

static void add_shares(struct flow_model *model, uint32_t number, uint32_t block)
{
	const struct noted_function *function = &model->notes->functions.items[number];
	const struct noted_block *from = &function->blocks[block];
	const struct live_function *live = &model->functions[number];
	const struct facts *facts = &model->facts[number];
	struct branch_share known =
		facts->shares ? facts->shares[block] : (struct branch_share){ 0 };
	uint32_t ways = 0;

	for (uint32_t i = from->first_arc; i < from->first_arc + from->arc_count; i++)
		ways += !function->arcs.items[i].is_fake;
	for (uint32_t i = from->first_arc; ways > 1 && i < from->first_arc + from->arc_count; i++) {
		const struct gcno_arc *arc = &function->arcs.items[i];
		double share = function->guesses[i], cost = trust_in_share[known.source];

		if (arc->is_fake)
			continue;
		if (known.source != SHARE_GUESSED)
			share = arc->to == from->if_true ? known.if_true : 1 - known.if_true;
		else if (share <= 0)
			cost = COST_OF_NEVER;
		cost *= weight_of(model, facts->highest);

		uint32_t equation = prefer(model, 0, (struct trust){ cost, cost });

		linear_add_term(&model->program, equation, live->first_arc + i, 1);
		linear_add_term(&model->program, equation, live->blocks[block], -share);
	}
}

static void add_blocks(struct flow_model *model, uint32_t equation,
		       const struct live_function *live, struct statement_range statements)
{
	for (const struct noted_statement *at = statements.first; at < statements.end; at++)
		linear_add_term(&model->program, equation, live->blocks[at->block], 1);
}

static void add_facts(struct flow_model *model, const struct facts *facts,
		      const struct live_function *live)
{
	vec_for_each(fact, &facts->all) {
		struct trust trust = trust_in[fact->statements.first->kind];

		trust.below *= weight_of(model, fact->low + facts->highest);
		trust.above *= weight_of(model, fact->high + facts->highest);
		if (fact->low < fact->high && fact->low > 0)
			add_blocks(model,
				   prefer(model, fact->low, (struct trust){ trust.below, 0 }), live,
				   fact->statements);
		if (fact->low < fact->high)
			trust.below = 0;
		add_blocks(model, prefer(model, fact->high, trust), live, fact->statements);
	}
}

/* Its entries are its calls in the notes, and those that came from elsewhere. */
static void add_entries(struct flow_model *model, uint32_t number)
{
	const struct seen_function *seen = &model->evidence->functions[number];
	struct live_function *live = &model->functions[number];
	double surest = seen->entered;

	vec_for_each(fact, &model->facts[number].all)
		surest = MAX(surest, fact->low);

	double cost = COST_OF_CALLERS * weight_of(model, surest);

	live->callers =
		prefer(model, MAX(seen->entered - seen->entered_directly, live->indirect_calls),
		       (struct trust){ cost, cost });
	linear_add_term(&model->program, live->callers, live->blocks[GCNO_ENTRY], 1);
	if (seen->entered <= 0)
		return;
	cost = COST_OF_FEWER_ENTRIES * weight_of(model, seen->entered);
	linear_add_term(&model->program, prefer(model, seen->entered, (struct trust){ cost, 0 }),
			live->blocks[GCNO_ENTRY], 1);
}

static bool add_function(struct flow_model *model, uint32_t number)
{
	const struct noted_function *function = &model->notes->functions.items[number];
	struct live_function *live = &model->functions[number];

	live->blocks = calloc(function->block_count, sizeof(*live->blocks));
	if (!live->blocks)
		return false;
	add_arcs(model, function, live);
	for (uint32_t block = 0; block < function->block_count; block++)
		add_shares(model, number, block);
	add_facts(model, &model->facts[number], live);
	add_entries(model, number);
	return true;
}

static void add_calls(struct flow_model *model, uint32_t number)
{
	const struct noted_function *caller = &model->notes->functions.items[number];

	vec_for_each(call, &caller->calls) {
		uint32_t callee = callee_of(model, caller, call);

		if (callee != NO_FUNCTION && model->functions[callee].is_live)
			linear_add_term(&model->program, model->functions[callee].callers,
					model->functions[number].blocks[call->block], -1);
	}
}

static bool solve(struct flow_model *model)
{
	uint32_t count = (uint32_t)model->notes->functions.count;

	vec_for_each(target, &model->evidence->targets)
		model->functions[target->callee].indirect_calls += target->count;
	for (uint32_t i = 0; i < count; i++)
		if (model->functions[i].is_live && !add_function(model, i))
			return false;
	for (uint32_t i = 0; i < count; i++)
		if (model->functions[i].is_live)
			add_calls(model, i);
	return linear_solve(&model->program);
}

static bool take_function(const struct flow_model *model, uint32_t number, uint64_t **counts)
{
	const struct noted_function *function = &model->notes->functions.items[number];
	const struct live_function *live = &model->functions[stand_in(model, number)];
	CLEANUP(freep) double *flow = calloc(function->arcs.count + 1, sizeof(*flow));

	*counts = calloc(function->arcs.count + 1, sizeof(**counts));
	if (!flow || !*counts)
		return false;
	if (!live->is_live)
		return true;
	for (size_t i = 0; i < function->arcs.count; i++)
		flow[i] = COUNTS_PER_SAMPLE *
			  model->program.unknowns.items[live->first_arc + i].value;
	return round_counts(function, flow, *counts);
}

bool arc_counts_infer(struct arc_counts *counts, const struct evidence *evidence)
{
	size_t count = evidence->notes->functions.count;
	CLEANUP(flow_model_free)
	struct flow_model model = { .evidence = evidence,
				    .notes = evidence->notes,
				    .facts = calloc(count, sizeof(struct facts)),
				    .functions = calloc(count, sizeof(struct live_function)),
				    .unit = 1 };

	counts->functions = calloc(count, sizeof(*counts->functions));
	if (!counts->functions || !model.facts || !model.functions)
		return false;
	counts->function_count = count;
	if (!facts_gather(model.facts, evidence))
		return false;
	choose_live(&model);
	if (!solve(&model))
		return false;
	for (uint32_t i = 0; i < count; i++)
		if (!take_function(&model, i, &counts->functions[i]))
			return false;
	return connect_counts(evidence->notes, counts->functions);
}

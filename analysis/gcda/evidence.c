#include "gcda/owners.h"

/* With fewer of its markers in the notes, a function was compiled from other text or flags. */
#define LEAST_SHARE_OF_MARKERS 0.5
#define ENOUGH_MARKERS 4

struct seen_instruction {
	uint32_t block; /* or OUTSIDE */
	uint32_t first_owner, owner_count;
	struct source_point point;
	bool is_inlined;
};

/* One compiled function. */
struct observer {
	struct evidence *evidence;
	struct binary *binary;
	const struct function_runs *runs;
	const struct instruction *code;
	struct owner compiled;
	struct seen_instruction *instructions;
	uint32_t *ways_in; /* by block */
	VEC(struct owner) owners;
	VEC(struct owner) copies; /* each once */
	unsigned markers, known_markers;
};

static void observer_free(struct observer *observer)
{
	free(observer->instructions);
	free(observer->ways_in);
	vec_free(&observer->owners);
	vec_free(&observer->copies);
}

bool evidence_init(struct evidence *evidence, struct notes *notes)
{
	evidence->notes = notes;
	evidence->inlined_calls.key_size = sizeof(struct call_place);
	evidence->functions = calloc(notes->functions.count, sizeof(*evidence->functions));
	for (size_t i = 0; evidence->functions && i < notes->functions.count; i++)
		evidence->functions[i].twin = NO_FUNCTION;
	return evidence->functions;
}

void evidence_free(struct evidence *evidence)
{
	free(evidence->functions);
	vec_free(&evidence->sightings);
	vec_free(&evidence->targets);
	intern_free(&evidence->inlined_calls);
}

static bool is_predicated(const struct instruction *instruction)
{
	return instruction->starts_predication ||
	       (instruction->is_conditional && instruction->flow != FLOW_JUMP);
}

static enum statement_kind kind_of(const struct observer *observer, uint32_t at)
{
	const struct graph *graph = &observer->runs->graph;
	const struct instruction *instruction = &observer->code[at];
	bool leaves = instruction->target && graph_find(graph, instruction->target) == OUTSIDE;

	if (instruction->flow == FLOW_JUMP &&
	    (instruction->is_conditional || instruction->table.entry_size))
		return STATEMENT_BRANCH;
	if (instruction->flow == FLOW_CALL ||
	    (instruction->flow == FLOW_JUMP && (leaves || !instruction->target)))
		return STATEMENT_CALL;
	if (instruction->work == WORK_STORE && !instruction->uses_stack)
		return STATEMENT_STORE;
	/* A test that became predication has no jump, and only its comparison has its place. */
	if (!is_predicated(instruction) && at + 1 < graph->instructions.all.count &&
	    is_predicated(instruction + 1))
		return STATEMENT_BRANCH;
	return STATEMENT_OTHER;
}

static void add_sighting(struct evidence *evidence, struct sighting sighting)
{
	const struct noted_function *function =
		&evidence->notes->functions.items[sighting.function];
	struct statement_range range =
		statements_of_kind(statements_at(function, sighting.point), sighting.kind);

	if (range.first != range.end)
		evidence->failed |= !vec_push(&evidence->sightings, sighting);
}

static void add_target(struct evidence *evidence, struct seen_target target)
{
	evidence->failed |= !vec_push(&evidence->targets, target);
}

/* A virtual call whose target GCC guessed and inlined goes there as often as that copy starts. */
static void note_copy(struct observer *observer, const struct owner *owner, double count)
{
	vec_for_each(known, &observer->copies)
		if (known->copy == owner->copy && known->function == owner->function)
			return;
	observer->evidence->failed |= !vec_push(&observer->copies, *owner);
	if (owner->guessed_at.line)
		add_target(observer->evidence,
			   (struct seen_target){ owner[-1].function, owner->function,
						 owner->guessed_at, count });
}

static void observe_instruction(struct observer *observer, uint32_t at, uint32_t block,
				double taken)
{
	const struct instruction *instruction = &observer->code[at];
	struct source_location chain[MAX_INLINE_DEPTH];
	size_t length = binary_locate(observer->binary, instruction->address, chain);
	double count = observer->runs->block_counts[block];
	struct ownership ownership;

	observer->instructions[at].block = block;
	if (!length)
		return;
	find_owners(observer->evidence, observer->compiled, chain, length, &ownership);
	if (!vec_reserve(&observer->owners, observer->owners.count + ownership.count)) {
		observer->evidence->failed = true;
		return;
	}
	observer->instructions[at] =
		(struct seen_instruction){ block, (uint32_t)observer->owners.count,
					   (uint32_t)ownership.count, ownership.point, length > 1 };
	for (size_t i = 0; i < ownership.count; i++) {
		observer->owners.items[observer->owners.count++] = ownership.owners[i];
		note_copy(observer, &ownership.owners[i], count);
	}

	struct sighting sighting = {
		.function = ownership.owners[ownership.count - 1].function,
		.point = ownership.point,
		.kind = kind_of(observer, at),
		.host = ownership.host,
		.copy = ownership.copy,
		.block = block,
		.is_sure = !is_predicated(instruction),
		.relation = instruction->relation,
		.count = count,
		.taken = taken,
	};

	/* A plain jump has the place of whatever was near it. */
	if (sighting.function == NO_FUNCTION ||
	    (sighting.kind == STATEMENT_OTHER && instruction->flow == FLOW_JUMP))
		return;
	add_sighting(observer->evidence, sighting);
	if (sighting.kind != STATEMENT_OTHER) {
		sighting.kind = STATEMENT_OTHER;
		add_sighting(observer->evidence, sighting);
	}
}

static bool observe_code(struct observer *observer)
{
	const struct graph *graph = &observer->runs->graph;
	CLEANUP(freep) double *taken = calloc(graph->blocks.count, sizeof(*taken));

	observer->instructions =
		calloc(graph->instructions.all.count, sizeof(*observer->instructions));
	observer->ways_in = calloc(graph->blocks.count, sizeof(*observer->ways_in));
	if (!taken || !observer->instructions || !observer->ways_in)
		return false;
	for (size_t i = 0; i < graph->instructions.all.count; i++)
		observer->instructions[i].block = OUTSIDE;
	for (size_t i = 0; i < graph->edges.count; i++) {
		const struct edge *edge = &graph->edges.items[i];

		if (edge->to != OUTSIDE)
			observer->ways_in[edge->to]++;
		if (edge->from != OUTSIDE && edge->to != edge->from + 1)
			taken[edge->from] += observer->runs->edge_counts[i];
	}
	for (uint32_t i = 0; i < graph->blocks.count; i++)
		for (uint32_t step = 0; step < graph->blocks.items[i].count; step++)
			observe_instruction(observer, graph->blocks.items[i].first + step, i,
					    taken[i]);
	return true;
}

static bool has_marker(const struct observer *observer, const struct owner *owner,
		       struct source_point point)
{
	if (owner->function == NO_FUNCTION)
		return false;

	struct statement_range range =
		statements_at(&observer->evidence->notes->functions.items[owner->function], point);

	return range.first && range.first->kind == STATEMENT_MARKER;
}

/* A marker has no inlined calls around it, so it goes to the nearest owner that has such a
 * statement. */
static const struct owner *owner_of_marker(const struct observer *observer, uint32_t at,
					   struct source_point point)
{
	static const int distances[] = { 0, -1, 1, -2, 2, -3, 3, 4, 5, 6 };

	for (size_t i = 0; i < ARRAY_SIZE(distances); i++) {
		uint32_t near = at + (uint32_t)distances[i];

		if (near >= observer->runs->graph.instructions.all.count)
			continue;

		const struct seen_instruction *seen = &observer->instructions[near];

		for (uint32_t depth = seen->owner_count; depth--;)
			if (has_marker(observer, &observer->owners.items[seen->first_owner + depth],
				       point))
				return &observer->owners.items[seen->first_owner + depth];
	}
	vec_for_each(owner, &observer->copies)
		if (has_marker(observer, owner, point))
			return owner;
	return NULL;
}

/* There a marker may be that of an empty block, which falls into the join. */
static bool is_join(const struct observer *observer, uint32_t at)
{
	uint32_t block = observer->instructions[at].block;

	if (!at || observer->instructions[at - 1].block == block || observer->ways_in[block] < 2)
		return false;

	const struct instruction *before = &observer->code[at - 1];

	return before->is_conditional || (before->flow != FLOW_JUMP && before->flow != FLOW_RETURN);
}

static void observe_marker(void *context, uint64_t address, const struct source_location *location)
{
	struct observer *observer = context;
	uint32_t at = graph_find(&observer->runs->graph, address);
	struct source_point point = notes_point(observer->evidence->notes, location->file,
						location->line, location->column);

	if (at == OUTSIDE || observer->instructions[at].block == OUTSIDE)
		return;

	const struct owner *owner = owner_of_marker(observer, at, point);
	uint32_t block = observer->instructions[at].block;

	/* What was inlined may be from a file that has no notes. */
	observer->markers += owner || !observer->instructions[at].is_inlined;
	if (!owner)
		return;
	observer->known_markers++;
	add_sighting(observer->evidence,
		     (struct sighting){ .function = owner->function,
					.point = point,
					.kind = STATEMENT_MARKER,
					.copy = owner->copy,
					.block = block,
					.is_sure = !is_join(observer, at) &&
						   !is_predicated(&observer->code[at]),
					.count = observer->runs->block_counts[block] });
}

/* Going into a part that the compiler split off is no call of the function. */
static bool is_whole(const struct symbol *symbol)
{
	return !strstr(symbol->name, ".part.") && !is_cold_part(symbol);
}

static void observe_call(struct observer *observer, const struct counted_call *call)
{
	struct evidence *evidence = observer->evidence;
	const struct seen_instruction *site =
		&observer->instructions[graph_find(&observer->runs->graph, call->site)];
	const struct symbol *symbol = binary_symbol(observer->binary, call->callee);

	if (!site->owner_count || !symbol || symbol->start != call->callee || !is_whole(symbol))
		return;

	uint32_t caller =
		observer->owners.items[site->first_owner + site->owner_count - 1].function;
	uint32_t callee =
		strstr(symbol->name, "@plt")
			? notes_find(evidence->notes,
				     notes_plain_name(evidence->notes, symbol->name), NULL, 0)
			: find_compiled(evidence, observer->binary, call->callee);

	if (caller == NO_FUNCTION || callee == NO_FUNCTION)
		return;
	if (has_indirect_call(&evidence->notes->functions.items[caller], site->point))
		add_target(evidence,
			   (struct seen_target){ caller, callee, site->point, call->count });
	else
		evidence->functions[callee].entered_directly += call->count;
}

static void observe_function(struct observer *observer)
{
	struct evidence *evidence = observer->evidence;
	const struct function_runs *runs = observer->runs;
	struct debug_info *info = binary_debug_info(observer->binary);
	const struct symbol *cold = runs->graph.cold_part;
	uint32_t compiled = observer->compiled.function;

	debug_info_visit_statements(info, runs->start, runs->symbol.end, observe_marker, observer);
	if (cold)
		debug_info_visit_statements(info, cold->start, cold->end, observe_marker, observer);
	if (compiled == NO_FUNCTION)
		return;
	if (is_whole(&runs->symbol))
		evidence->functions[compiled].entered += runs->entries;
}

static void judge_fit(const struct observer *observer, struct notes_fit *fit)
{
	const struct function_runs *runs = observer->runs;

	if (observer->compiled.function == NO_FUNCTION)
		return;
	fit->noted += runs->samples;
	fit->unsound += runs->is_unsound ? runs->samples : 0;
	fit->marked += observer->markers ? runs->samples : 0;
	if (observer->markers < ENOUGH_MARKERS ||
	    observer->known_markers >= LEAST_SHARE_OF_MARKERS * observer->markers)
		return;
	fit->moved += runs->samples;
	if (runs->samples >= fit->in_moved_function) {
		fit->in_moved_function = runs->samples;
		fit->moved_function = runs->symbol.name;
	}
}

bool evidence_add(struct evidence *evidence, const struct run_counts *counts, struct binary *binary,
		  struct notes_fit *fit)
{
	size_t next_call = 0;

	for (uint32_t i = 0; i < counts->functions.count && !evidence->failed; i++) {
		const struct function_runs *runs = &counts->functions.items[i];
		/* Addresses repeat from one binary to the next. */
		uint64_t copy = runs->start ^ (uint64_t)evidence->sightings.count << 32;
		CLEANUP(observer_free)
		struct observer observer = { .evidence = evidence,
					     .binary = binary,
					     .runs = runs,
					     .code = runs->graph.instructions.all.items,
					     .compiled.copy = copy };

		if (!runs->graph.blocks.count)
			continue;
		observer.compiled.function = find_compiled(evidence, binary, runs->start);
		if (!observe_code(&observer))
			return false;
		observe_function(&observer);
		judge_fit(&observer, fit);
		for (;
		     next_call < counts->calls.count && counts->calls.items[next_call].caller == i;
		     next_call++)
			observe_call(&observer, &counts->calls.items[next_call]);
	}
	return !evidence->failed && !evidence->inlined_calls.failed &&
	       !evidence->notes->names.failed;
}

static int compare_sightings(const void *left, const void *right)
{
	const struct sighting *a = left, *b = right;

	return COMPARE(a->function, b->function) ?: compare_points(a->point, b->point) ?: COMPARE(a->kind, b->kind) ?:
	       COMPARE(a->host, b->host) ?: COMPARE(a->copy, b->copy) ?: COMPARE(a->block, b->block);
}

static int compare_targets(const void *left, const void *right)
{
	const struct seen_target *a = left, *b = right;

	return COMPARE(a->function, b->function) ?: compare_points(a->point, b->point) ?: COMPARE(a->callee, b->callee);
}

void evidence_sort(struct evidence *evidence)
{
	vec_sort(&evidence->sightings, compare_sightings);
	vec_sort(&evidence->targets, compare_targets);
}

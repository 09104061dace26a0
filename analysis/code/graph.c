#include "code/graph.h"

#define MAX_TABLE_LENGTH 65536U
/* Between an ARM jump and its table there may be a jump for the default case, or padding. */
#define MAX_INSTRUCTIONS_BEFORE_TABLE 1

struct table {
	struct jump_table entries;
	uint32_t first_target, target_count, junction;
	bool has_jump;
};

struct builder {
	struct graph *graph;
	struct code *code;
	const struct symbol *function;
	struct instruction *all;
	uint32_t count;
	bool *starts_block;	  /* by instruction */
	uint32_t *block_of;	  /* by instruction */
	VEC(struct table) tables; /* sorted */
	VEC(uint32_t) targets;
	uint32_t junction; /* of the indirect jumps with no known table, or OUTSIDE */
	bool has_open_jump, failed;
};

static void builder_free(struct builder *builder)
{
	free(builder->starts_block);
	free(builder->block_of);
	vec_free(&builder->tables);
	vec_free(&builder->targets);
}

void graph_free(struct graph *graph)
{
	vec_free(&graph->instructions.all);
	vec_free(&graph->blocks);
	vec_free(&graph->edges);
}

uint32_t graph_find(const struct graph *graph, uint64_t address)
{
	const struct instruction *found = vec_floor(&graph->instructions.all, address, address);

	return found && address - found->address < found->size
		       ? (uint32_t)(found - graph->instructions.all.items)
		       : OUTSIDE;
}

static uint32_t find_start(const struct builder *builder, uint64_t address)
{
	uint32_t found = graph_find(builder->graph, address);

	return found != OUTSIDE && builder->all[found].address == address ? found : OUTSIDE;
}

static int compare_instructions(const void *left, const void *right)
{
	const struct instruction *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

static bool list_instructions(struct graph *graph, struct code *code, const struct symbol *function)
{
	if (!code_list(code, function->start, function->end, &graph->instructions))
		return false;
	vec_for_each(instruction, &graph->instructions.all) {
		const struct symbol *part = instruction->flow == FLOW_JUMP
						    ? code_symbol(code, instruction->target)
						    : NULL;

		if (part && is_cold_part(part) && !is_cold_part(function) &&
		    (part->end <= function->start || part->start >= function->end))
			graph->cold_part = part;
	}
	if (!graph->cold_part)
		return true;
	if (!code_list(code, graph->cold_part->start, graph->cold_part->end, &graph->instructions))
		return false;
	vec_sort(&graph->instructions.all, compare_instructions);
	return true;
}

static bool is_followed(const struct builder *builder, uint32_t i)
{
	return i + 1 < builder->count &&
	       builder->all[i].address + builder->all[i].size == builder->all[i + 1].address;
}

static bool is_indirect_jump(const struct instruction *instruction)
{
	return instruction->flow == FLOW_JUMP && !instruction->target;
}

static bool leads_to_code(const struct builder *builder, const struct jump_table *table)
{
	uint64_t target;

	for (size_t i = 0; i < 2; i++)
		if (!code_table_entry(builder->code, table, i, &target) ||
		    find_start(builder, target) == OUTSIDE)
			return false;
	return true;
}

/* ARM compilers put a table of addresses, or of offsets from the table, right after its jump. */
static void find_inline_table(struct builder *builder, uint32_t jump)
{
	uint32_t last = jump;

	while (is_followed(builder, last))
		if (++last - jump > MAX_INSTRUCTIONS_BEFORE_TABLE)
			return;

	uint64_t start = roundup(builder->all[last].address + builder->all[last].size, 4);
	struct jump_table absolute = { .address = start, .entry_size = 4 };
	struct jump_table relative = { start, start, .entry_size = 4, .is_signed = true };

	if (leads_to_code(builder, &relative))
		builder->all[jump].table = relative;
	else if (leads_to_code(builder, &absolute))
		builder->all[jump].table = absolute;
}

/* A table of unknown length ends at the next one, at code, or at an entry that leads nowhere. */
static void read_table(struct builder *builder, struct table *table)
{
	const struct jump_table *entries = &table->entries;
	bool is_last = table == &builder->tables.items[builder->tables.count - 1];
	uint64_t target;

	table->first_target = (uint32_t)builder->targets.count;
	for (size_t i = 0; i < (entries->length ?: MAX_TABLE_LENGTH); i++) {
		uint64_t address = entries->address + i * entries->entry_size;

		if ((!is_last && address >= table[1].entries.address) ||
		    graph_find(builder->graph, address) != OUTSIDE ||
		    !code_table_entry(builder->code, entries, i, &target))
			break;

		uint32_t found = find_start(builder, target);

		/* Clang sends impossible cases to the end of the function. */
		if (found == OUTSIDE && target != builder->function->end)
			break;
		if (found != OUTSIDE && vec_push(&builder->targets, found))
			table->target_count++;
		else
			builder->failed |= found != OUTSIDE;
	}
}

static struct table *table_of(const struct builder *builder, const struct instruction *instruction)
{
	struct table *table =
		vec_floor(&builder->tables, entries.address, instruction->table.address);

	return table && instruction->table.entry_size &&
			       table->entries.address == instruction->table.address
		       ? table
		       : NULL;
}

static void find_tables(struct builder *builder)
{
	for (uint32_t i = 0; i < builder->count; i++) {
		const struct instruction *instruction = &builder->all[i];

		if (is_indirect_jump(instruction) && !instruction->table.entry_size &&
		    code_is_arm32(builder->code))
			find_inline_table(builder, i);
		if (!instruction->table.entry_size || table_of(builder, instruction))
			continue;

		struct table *table = vec_insert_sorted(&builder->tables, entries.address,
							instruction->table.address);

		if (table)
			*table = (struct table){ instruction->table, .junction = OUTSIDE };
		builder->failed |= !table;
	}
	vec_for_each(table, &builder->tables)
		read_table(builder, table);
	for (uint32_t i = 0; i < builder->count; i++) {
		struct table *table = table_of(builder, &builder->all[i]);

		if (is_indirect_jump(&builder->all[i]) && table && table->target_count)
			table->has_jump = true;
		else
			builder->has_open_jump |= is_indirect_jump(&builder->all[i]);
	}
}

static bool runs_on(struct builder *builder, uint32_t i)
{
	const struct instruction *instruction = &builder->all[i];

	if (!is_followed(builder, i))
		return false;
	if (instruction->flow == FLOW_CALL && instruction->target && !instruction->is_conditional)
		return code_may_return(builder->code, instruction->target);
	return instruction->is_conditional || instruction->flow == FLOW_NEXT ||
	       instruction->flow == FLOW_CALL || instruction->flow == FLOW_UNKNOWN;
}

static bool is_open_target(const struct builder *builder, uint32_t i)
{
	return builder->has_open_jump && builder->all[i].address != builder->function->start &&
	       code_is_pointed_at(builder->code, builder->all[i].address);
}

static void mark_targets(struct builder *builder)
{
	for (uint32_t i = 0; i < builder->count; i++) {
		const struct instruction *instruction = &builder->all[i];
		uint32_t target = graph_find(builder->graph, instruction->target);

		if (instruction->flow == FLOW_JUMP && instruction->target && target != OUTSIDE) {
			builder->starts_block[target] = true;
			builder->graph->is_sound &=
				builder->all[target].address == instruction->target;
		}
		/* Where sizes vary, what follows unknown bytes is decoded out of step. */
		builder->graph->is_sound &=
			instruction->flow != FLOW_UNKNOWN || instruction->size > 1;
		builder->starts_block[i] |= is_open_target(builder, i) ||
					    instruction->address == builder->function->start;
	}
	vec_for_each(table, &builder->tables)
		for (uint32_t i = 0;
		     (table->has_jump || builder->has_open_jump) && i < table->target_count; i++)
			builder->starts_block[builder->targets.items[table->first_target + i]] =
				true;
}

static uint32_t add_block(struct builder *builder, uint32_t first)
{
	builder->failed |= !vec_push(&builder->graph->blocks, (struct block){ first, 0 });
	return (uint32_t)builder->graph->blocks.count - 1;
}

static void add_edge(struct builder *builder, uint32_t from, uint32_t to, uint32_t call)
{
	builder->failed |= !vec_push(&builder->graph->edges, (struct edge){ from, to, call });
}

static void split_blocks(struct builder *builder)
{
	bool is_reached = false, has_ended = true;

	for (uint32_t i = 0; i < builder->count && !builder->failed; i++) {
		const struct instruction *instruction = &builder->all[i];

		builder->block_of[i] = OUTSIDE;
		if (!is_reached && !builder->starts_block[i] && instruction->work == WORK_NONE)
			continue;
		if (has_ended || builder->starts_block[i])
			add_block(builder, i);
		if (builder->failed)
			return;
		builder->block_of[i] = (uint32_t)builder->graph->blocks.count - 1;
		builder->graph->blocks.items[builder->block_of[i]].count++;
		is_reached = runs_on(builder, i);
		has_ended = !is_reached ||
			    (instruction->is_conditional && instruction->flow != FLOW_NEXT);
	}
}

static int compare_numbers(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static uint32_t junction_of(struct builder *builder, struct table *table)
{
	uint32_t *targets = &builder->targets.items[table->first_target];

	if (table->junction != OUTSIDE)
		return table->junction;
	table->junction = add_block(builder, 0);
	qsort(targets, table->target_count, sizeof(*targets), compare_numbers);
	for (uint32_t i = 0; i < table->target_count; i++)
		if (!i || targets[i] != targets[i - 1])
			add_edge(builder, table->junction, builder->block_of[targets[i]], OUTSIDE);
	return table->junction;
}

static void link_block(struct builder *builder, uint32_t block)
{
	uint32_t i = builder->graph->blocks.items[block].first +
		     builder->graph->blocks.items[block].count - 1;
	const struct instruction *last = &builder->all[i];
	bool continues = runs_on(builder, i);
	uint32_t next = continues ? builder->block_of[i + 1] : OUTSIDE;
	struct table *table = table_of(builder, last);

	if (last->flow == FLOW_JUMP && last->target) {
		uint32_t target = graph_find(builder->graph, last->target);

		add_edge(builder, block, target == OUTSIDE ? OUTSIDE : builder->block_of[target],
			 target == OUTSIDE ? i : OUTSIDE);
	} else if (last->flow == FLOW_JUMP && table && table->has_jump) {
		add_edge(builder, block, junction_of(builder, table), OUTSIDE);
	} else if (last->flow == FLOW_JUMP) {
		add_edge(builder, block, builder->junction, OUTSIDE);
	} else if (last->flow == FLOW_CALL && last->is_conditional) {
		bool returns = !last->target || code_may_return(builder->code, last->target);

		add_edge(builder, block, returns ? next : OUTSIDE, i);
	} else if (!continues || last->flow == FLOW_RETURN || last->flow == FLOW_TRAP) {
		add_edge(builder, block, OUTSIDE, OUTSIDE);
	}
	if (continues)
		add_edge(builder, block, next, OUTSIDE);
}

/* An open jump may be a tail call, a computed goto, or a switch whose table was found far away. */
static void link_open_jumps(struct builder *builder)
{
	add_edge(builder, builder->junction, OUTSIDE, OUTSIDE);
	vec_for_each(table, &builder->tables)
		if (table->target_count && !table->has_jump)
			add_edge(builder, builder->junction, junction_of(builder, table), OUTSIDE);
	for (uint32_t i = 0; i < builder->count; i++)
		if (is_open_target(builder, i))
			add_edge(builder, builder->junction, builder->block_of[i], OUTSIDE);
}

/* Marks what is joined to OUTSIDE, along the edges or against them. */
static void spread(const struct graph *graph, bool *is_joined, bool is_forward)
{
	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		for (size_t i = 0; i < graph->edges.count; i++) {
			const struct edge *edge =
				&graph->edges.items[is_forward ? i : graph->edges.count - 1 - i];
			uint32_t near = is_forward ? edge->from : edge->to;
			uint32_t far = is_forward ? edge->to : edge->from;

			if (far != OUTSIDE && !is_joined[far] &&
			    (near == OUTSIDE || is_joined[near]))
				has_changed = is_joined[far] = true;
		}
	}
}

static void join_strays(struct builder *builder)
{
	struct graph *graph = builder->graph;
	uint32_t count = (uint32_t)graph->blocks.count;
	CLEANUP(freep) bool *marks = calloc(count, 3 * sizeof(bool));

	if (!marks) {
		builder->failed = true;
		return;
	}

	bool *has_way_in = marks, *is_reached = marks + count, *can_leave = is_reached + count;

	vec_for_each(edge, &graph->edges)
		if (edge->to != OUTSIDE && edge->to != edge->from)
			has_way_in[edge->to] = true;
	for (uint32_t block = 0; block < count; block++)
		if (!has_way_in[block])
			add_edge(builder, builder->junction, block, OUTSIDE);
	spread(graph, is_reached, true);
	spread(graph, can_leave, false);
	for (uint32_t block = 0; block < count; block++) {
		if (!is_reached[block]) {
			bool can_jump = builder->has_open_jump && is_reached[builder->junction];

			add_edge(builder, can_jump ? builder->junction : OUTSIDE, block, OUTSIDE);
			spread(graph, is_reached, true);
		}
		if (!can_leave[count - 1 - block]) {
			add_edge(builder, count - 1 - block, OUTSIDE, OUTSIDE);
			spread(graph, can_leave, false);
		}
	}
}

static void link_blocks(struct builder *builder, uint32_t entry)
{
	uint32_t count = (uint32_t)builder->graph->blocks.count;

	add_edge(builder, OUTSIDE, entry, OUTSIDE);
	if (builder->graph->is_sound && builder->has_open_jump)
		builder->junction = add_block(builder, 0);
	for (uint32_t block = 0; builder->graph->is_sound && block < count; block++)
		link_block(builder, block);
	builder->graph->open_junction = builder->junction;
	builder->has_open_jump &= builder->graph->is_sound;
	if (builder->has_open_jump)
		link_open_jumps(builder);
	if (!builder->failed)
		join_strays(builder);
}

bool graph_build(struct graph *graph, struct code *code, const struct symbol *function)
{
	if (!list_instructions(graph, code, function))
		return false;

	uint32_t count = (uint32_t)graph->instructions.all.count;
	uint32_t entry = graph_find(graph, function->start);

	if (entry == OUTSIDE || !graph->instructions.all.items)
		return true;

	CLEANUP(builder_free)
	struct builder builder = {
		.graph = graph,
		.code = code,
		.function = function,
		.all = graph->instructions.all.items,
		.count = count,
		.starts_block = calloc(count, sizeof(bool)),
		.block_of = calloc(count, sizeof(uint32_t)),
		.junction = OUTSIDE,
	};

	if (!builder.starts_block || !builder.block_of)
		return false;
	graph->is_sound = true;
	find_tables(&builder);
	mark_targets(&builder);
	split_blocks(&builder);
	if (!builder.failed)
		link_blocks(&builder, builder.block_of[entry]);
	return !builder.failed;
}

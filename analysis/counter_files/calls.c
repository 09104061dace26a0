#include "counter_files/calls.h"

#include "base/file.h"
#include "base/text.h"
#include "counter_files/gcno.h"
#include "counters/llvm_layout.h"

static uint32_t group_of(uint32_t *groups, uint32_t block)
{
	while (groups[block] != block)
		block = groups[block] = groups[groups[block]];
	return block;
}

/*
 * GCC counts only the arcs off a spanning tree. If the entry arc is on the tree, taking it out
 * leaves two groups of blocks, and what enters the first block's group equals what leaves it.
 */
static bool solve_entry(const struct gcno_function *graph, const struct counts *counts,
			struct counter_run run, uint64_t *calls)
{
	CLEANUP(freep) uint32_t *groups = calloc(graph->block_count, sizeof(*groups));
	const struct gcno_arc *entry = NULL;
	uint64_t entering = 0, leaving = 0;
	uint32_t counter = 0;

	/* Fake arcs from the entry stand for longjmp() and computed jumps, which are no calls. */
	vec_for_each(arc, &graph->arcs)
		if (arc->from == GCNO_ENTRY && !arc->is_fake)
			entry = arc;
	if (!groups || !entry)
		return false;
	for (uint32_t block = 0; block < graph->block_count; block++)
		groups[block] = block;
	groups[GCNO_EXIT] = GCNO_ENTRY;
	vec_for_each(arc, &graph->arcs)
		if (!arc->is_counted && arc != entry)
			groups[group_of(groups, arc->from)] = group_of(groups, arc->to);
	vec_for_each(arc, &graph->arcs) {
		uint32_t body = group_of(groups, entry->to);
		uint64_t count = arc->is_counted ? counts_get(counts, run.slot + counter++) : 0;

		if (arc == entry)
			*calls = count;
		entering += group_of(groups, arc->to) == body ? count : 0;
		leaving += group_of(groups, arc->from) == body ? count : 0;
	}
	if (!entry->is_counted)
		*calls = leaving - MIN(leaving, entering);
	return counter == run.count;
}

static void apply_graph(const struct gcno_function *graph, const struct counters *counters,
			const struct counted_unit *unit, struct function_calls *calls)
{
	for (uint32_t i = unit->first_function; i < unit->first_function + unit->function_count;
	     i++) {
		const struct counted_function *function = &counters->shape.functions.items[i];

		if (function->run_count && function->id == graph->ident &&
		    function->hash == graph->hash && !calls[i].has_calls)
			calls[i].has_calls =
				solve_entry(graph, &counters->counts,
					    shape_run(&counters->shape, function, RUN_COUNTERS),
					    &calls[i].calls);
	}
}

/* A function is taken only if its checksums match, so notes from another build do no harm. */
static void read_notes(struct reader in, const struct counters *counters,
		       const struct counted_unit *unit, struct function_calls *calls)
{
	CLEANUP(gcno_free) struct gcno gcno = { 0 };

	if (!gcno_open(&gcno, in) || gcno.version != unit->version)
		return;
	while (gcno_next(&gcno))
		apply_graph(&gcno.function, counters, unit, calls);
}

static void use_notes(const struct counters *counters, const struct counted_unit *unit,
		      struct function_calls *calls)
{
	const char *data_path = (const char *)counters->shape.names.items + unit->name;
	CLEANUP(buffer_free) struct buffer path = { 0 };
	CLEANUP(buffer_free) struct buffer notes = { 0 };

	if (!text_ends_with(data_path, ".gcda"))
		return;
	buffer_printf(&path, "%.*sno", (int)strlen(data_path) - 2, data_path);

	CLEANUP(closep) int fd = file_open_regular(buffer_text(&path));

	if (fd >= 0 && file_read(&notes, "/proc/self/fd/%d", fd))
		read_notes(reader_of(notes.items, notes.count), counters, unit, calls);
}

void count_calls(const struct counters *counters, struct function_calls *calls)
{
	const struct counter_shape *shape = &counters->shape;
	bool is_entry_first =
		shape->family == FAMILY_LLVM &&
		(!(shape->version & LLVM_FLAG_IR) || shape->version & LLVM_FLAG_ENTRY_FIRST);

	for (size_t i = 0; i < shape->functions.count; i++) {
		const struct counted_function *function = &shape->functions.items[i];
		struct counter_run run = shape_run(shape, function, RUN_COUNTERS);

		calls[i].is_reached = counters_reach(counters, function);
		calls[i].calls = run.count ? counts_get(&counters->counts, run.slot) : 0;
		/* A function's only counter can be no other than that of its entry. */
		calls[i].has_calls = !calls[i].is_reached || (shape->counter_size == 8 &&
							      (is_entry_first || run.count == 1));
	}
	vec_for_each(unit, &shape->units)
		use_notes(counters, unit, calls);
}

const char *calls_remedy(const struct counter_shape *shape)
{
	if (shape->family == FAMILY_GCC)
		return "build with -ftest-coverage too, and keep the .gcno files where GCC put them";
	return shape->counter_size == 1 ? "single-byte counters tell only whether a function ran"
					: "build with '-mllvm -pgo-instrument-entry'";
}

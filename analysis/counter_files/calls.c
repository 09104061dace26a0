#include "counter_files/calls.h"

#include "base/file.h"
#include "base/text.h"
#include "counters/gcc_read.h"
#include "counters/llvm_layout.h"

/* From gcc/gcov-io.h. */
#define GCNO_MAGIC 0x67636e6f
#define TAG_FUNCTION 0x01000000
#define TAG_BLOCKS 0x01410000
#define TAG_ARCS 0x01430000
#define ARC_ON_TREE 1
#define ARC_FAKE 2
#define ENTRY_BLOCK 0
#define EXIT_BLOCK 1
#define MAX_BLOCKS (1 << 22)

struct arc {
	uint32_t from, to;
	bool is_counted, is_fake;
};

struct flow_graph {
	uint32_t ident, block_count;
	uint64_t hash;
	VEC(struct arc) arcs;
	bool failed;
};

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
static bool solve_entry(const struct flow_graph *graph, const struct counts *counts,
			struct counter_run run, uint64_t *calls)
{
	CLEANUP(freep) uint32_t *groups = calloc(MAX(graph->block_count, 1), sizeof(*groups));
	const struct arc *entry = NULL;
	uint64_t entering = 0, leaving = 0;
	uint32_t counter = 0;

	/* Fake arcs from the entry stand for longjmp() and computed jumps, which are no calls. */
	vec_for_each(arc, &graph->arcs)
		if (arc->from == ENTRY_BLOCK && !arc->is_fake)
			entry = arc;
	if (!groups || graph->failed || !entry || graph->block_count <= EXIT_BLOCK)
		return false;
	for (uint32_t block = 0; block < graph->block_count; block++)
		groups[block] = block;
	groups[EXIT_BLOCK] = ENTRY_BLOCK;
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

static void apply_graph(const struct flow_graph *graph, const struct counters *counters,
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

static void add_arcs(struct flow_graph *graph, struct reader *record)
{
	struct arc arc = { .from = reader_u32(record) };

	while (record->left && !graph->failed) {
		arc.to = reader_u32(record);

		uint32_t flags = reader_u32(record);

		arc.is_counted = !(flags & ARC_ON_TREE);
		arc.is_fake = flags & ARC_FAKE;
		graph->failed =
			MAX(arc.from, arc.to) >= graph->block_count || !vec_push(&graph->arcs, arc);
	}
}

static struct reader next_sized(struct reader *in, unsigned unit)
{
	uint64_t size = (uint64_t)reader_u32(in) * unit;
	const uint8_t *bytes = reader_bytes(in, size);

	return reader_of(bytes, bytes ? (size_t)size : 0);
}

/* A function is taken only if its checksums match, so notes from another build do no harm. */
static void read_notes(struct reader in, const struct counters *counters,
		       const struct counted_unit *unit, struct function_calls *calls)
{
	unsigned length_unit = gcc_release(unit->version) >= 12 ? 1 : 4;
	struct flow_graph graph = { .failed = true };

	if (reader_u32(&in) != GCNO_MAGIC || reader_u32(&in) != unit->version)
		return;
	/* The stamp, from GCC 12 a checksum, the working folder, and a flag. */
	reader_bytes(&in, length_unit == 1 ? 8 : 4);
	next_sized(&in, length_unit);
	reader_u32(&in);
	while (in.left) {
		uint32_t tag = reader_u32(&in);
		struct reader record = next_sized(&in, length_unit);

		if (tag == TAG_FUNCTION) {
			apply_graph(&graph, counters, unit, calls);
			vec_free(&graph.arcs);
			graph = (struct flow_graph){ .ident = reader_u32(&record) };
			graph.hash = reader_u64(&record);
		} else if (tag == TAG_BLOCKS && !graph.block_count) {
			uint32_t count = reader_u32(&record);

			graph.block_count = count <= MAX_BLOCKS ? count : 0;
		} else if (tag == TAG_ARCS) {
			add_arcs(&graph, &record);
		}
	}
	apply_graph(&graph, counters, unit, calls);
	vec_free(&graph.arcs);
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

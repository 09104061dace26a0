/* The input is a length of four bytes, a .gcno file of that length, and GCC's dump. */
#include "fuzz.h"

#include "base/file.h"
#include "gcda/gcda_counters.h"

/* As if each function had been entered, so that each graph is solved. */
static void infer(struct notes *notes)
{
	CLEANUP(evidence_free) struct evidence evidence = { 0 };
	CLEANUP(arc_counts_free) struct arc_counts arcs = { 0 };
	CLEANUP(counters_free) struct counters counters = { 0 };

	if (!evidence_init(&evidence, notes))
		abort();
	for (size_t i = 0; i < notes->functions.count; i++)
		evidence.functions[i].entered = 1;
	if (!arc_counts_infer(&arcs, &evidence) || !gcda_counters_fill(&counters, &evidence, &arcs))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct reader in = reader_of(data, size);
	struct reader graphs = reader_part(&in, reader_u32(&in));
	CLEANUP(fclosep) FILE *dump = in.left ? fmemopen((void *)in.next, in.left, "r") : NULL;
	CLEANUP(notes_free) struct notes notes = { 0 };
	struct error error;

	if (notes_add_unit(&notes, "unit.gcda", graphs, dump, &error) && notes.functions.count)
		infer(&notes);
	return 0;
}

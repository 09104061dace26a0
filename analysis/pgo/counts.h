/* How often each part of the sampled functions ran, in samples for each instruction. */
#pragma once

#include "code/graph.h"
#include "pgo/samples.h"

struct counted_address {
	uint64_t address;
	double count;
};

struct counted_call {
	uint64_t site, callee; /* addresses */
	double count;
	uint32_t caller; /* a function */
	bool is_indirect;
};

struct function_runs {
	uint64_t start;
	struct symbol symbol;
	double samples, entries;
	size_t first_address, address_count;
	bool is_unsound; /* its code was not understood, so its counts do not balance */
	/* If the counts were inferred. */
	struct graph graph;
	double *block_counts, *edge_counts;
};

struct run_counts {
	VEC(struct function_runs) functions; /* sorted */
	VEC(struct counted_address) addresses;
	VEC(struct counted_call) calls; /* sorted by caller */
	double in_stubs;		/* samples in the procedure linkage table */
};

/* Zero `counts` first, and free it even on failure. */
bool run_counts_infer(struct run_counts *counts, const struct samples *samples,
		      struct error *error);
/* Takes the samples for counts, as other converters do. This needs no machine code. */
bool run_counts_copy_samples(struct run_counts *counts, const struct samples *samples,
			     struct error *error);
/* For those two: adds each function that has samples or was on a stack. */
bool run_counts_list_functions(struct run_counts *counts, const struct samples *samples);
void run_counts_free(struct run_counts *counts);

/* The one that starts there, or NULL. */
static inline struct function_runs *run_counts_function(const struct run_counts *counts,
							uint64_t start)
{
	struct function_runs *function = vec_floor(&counts->functions, start, start);

	return function && function->start == start ? function : NULL;
}

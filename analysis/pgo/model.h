/* The sampled functions as one network of counts. docs/compiler-profiles.md explains the method. */
#pragma once

#include "code/graph.h"
#include "pgo/cost.h"
#include "pgo/counts.h"

struct modelled_function {
	struct graph graph;
	uint32_t first_block;  /* as a count */
	uint32_t *edge_counts; /* by edge; the first is the entry */
};

struct modelled_call {
	uint64_t site, callee;
	uint32_t caller; /* a function */
	uint32_t count;
	double self; /* the callee's own samples under this call */
	enum {
		CALL_DIRECT,
		CALL_INDIRECT,
		CALL_ONWARD, /* the function was reached through a stub, or by one of several jumps
			      */
	} kind;
	bool is_doubtful; /* a tail call may have made the stacks show it */
};

/*
 * As if so many of the passes through count `whole` had been seen to go by count `part`. It says
 * nothing of how large both are. With OUTSIDE for `whole`, it only says that `part` is not 0.
 */
struct belief {
	uint32_t part, whole;
	double samples;
};

struct model {
	const struct samples *samples;
	struct run_counts *counts;
	struct modelled_function *functions; /* as in `counts` */
	struct network network;
	struct costs costs;
	VEC(struct modelled_call) calls; /* sorted by caller */
	VEC(struct belief) beliefs;
};

/* The belief that keeps a path alive when no sample speaks for it, in samples. */
#define FAINT_BELIEF 0.05

static inline void model_believe(struct model *model, struct belief belief)
{
	model->network.failed |= !vec_push(&model->beliefs, belief);
}

/* Ties each function's entries to the counts of its callers. */
void model_link_calls(struct model *model);
/* Once the counts are known: whether a compiler should hear of that call. */
bool model_is_sure_of(const struct model *model, const struct modelled_call *call);

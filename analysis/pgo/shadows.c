#include "pgo/shadows.h"

#include <math.h>

/* Over so many instructions a shadow fades to 1/e. */
#define SHADOW_LENGTH 20.0

static void cast_in_function(const struct model *model, const struct modelled_function *function,
			     float *next)
{
	const struct count *counts = model->network.counts.items;
	const struct graph *graph = &function->graph;

	for (size_t i = 0; i < graph->edges.count; i++) {
		const struct edge *edge = &graph->edges.items[i];

		if (edge->from == OUTSIDE || edge->to == OUTSIDE)
			continue;

		const struct block *block = &graph->blocks.items[edge->from];
		uint32_t from = function->first_block + edge->from,
			 to = function->first_block + edge->to;
		double passes = counts[function->edge_counts[i]].value;
		double shadow =
			model->costs.shadows[from] * exp(-(double)block->count / SHADOW_LENGTH);

		if (block->count &&
		    graph->instructions.all.items[block->first + block->count - 1].is_conditional)
			shadow = MAX(shadow, 1 - 2 * passes / counts[from].value);
		next[to] += (float)(shadow * MIN(passes / counts[to].value, 1));
	}
}

void model_cast_shadows(struct model *model)
{
	float *next = calloc(model->network.counts.count + 1, sizeof(*next));

	model->network.failed |= !next;
	if (!next)
		return;
	for (size_t i = 0; model->costs.shadows && i < model->counts->functions.count; i++)
		cast_in_function(model, &model->functions[i], next);
	free(model->costs.shadows);
	model->costs.shadows = next;
}

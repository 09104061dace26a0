/*
 * A tail call leaves no frame. So where a call leads to f, and f jumps to g, the stacks show both
 * under that call, and nothing under the jump.
 */
#pragma once

#include "pgo/model.h"

/* The number of the function that starts there and has a graph, or OUTSIDE. */
uint32_t model_find_function(const struct model *model, uint64_t start);
/* Whether that edge is an indirect jump which may leave the function. */
bool is_open_jump(const struct graph *graph, const struct edge *edge);

enum reach {
	REACH_NONE,
	REACH_BY_OPEN_JUMP, /* perhaps */
	REACH_DIRECTLY,
};

/* How the function at `from` comes to the one at `to` by tail calls alone. */
enum reach tail_call_reach(const struct model *model, uint64_t from, uint64_t to);

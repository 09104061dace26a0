/* The control-flow graph of one function. */
#pragma once

#include "code/code.h"

/* As a block: the rest of the program. As an instruction: none. */
#define OUTSIDE UINT32_MAX

/* Instructions that run equally often. One with none is a junction, through which indirect jumps
 * go. */
struct block {
	uint32_t first, count;
};

struct edge {
	uint32_t from, to;
	uint32_t call; /* the instruction, if taking the edge makes a tail call or a conditional
			  call */
};

/*
 * Edge 0 is the entry. Every block lies on a path from OUTSIDE to OUTSIDE: landing pads and endless
 * loops get edges of their own. Padding is in no block. If the file lacks the code, there are no
 * blocks.
 */
struct graph {
	struct instruction_list instructions;
	VEC(struct block) blocks;
	VEC(struct edge) edges;
	const struct symbol *cold_part; /* which the compiler split off, or NULL */
	uint32_t open_junction;		/* of the indirect jumps with no known table, or OUTSIDE */
	bool is_sound; /* else some code was not understood, and each block stands alone */
};

/* Zero it first, and free it even on failure, which means that memory ran out. */
bool graph_build(struct graph *graph, struct code *code, const struct symbol *function);
void graph_free(struct graph *graph);
/* The number of the instruction that holds that byte, or OUTSIDE. */
uint32_t graph_find(const struct graph *graph, uint64_t address);

static inline bool is_cold_part(const struct symbol *symbol)
{
	return strstr(symbol->name, ".cold");
}

/*
 * Whose graph holds an instruction. GCC inlines some calls before it reads a profile, and their
 * blocks are then the caller's. The others are still calls in the notes, and count in the callee's
 * graph.
 */
#pragma once

#include "gcda/evidence.h"

struct owner {
	uint32_t function;
	uint64_t copy;
	/* Of an inlined call that the owner before has as an indirect one: where that is. */
	struct source_point guessed_at;
};

struct ownership {
	struct owner owners[MAX_INLINE_DEPTH]; /* from the compiled function inwards */
	size_t count;
	/* In the last owner. */
	struct source_point point;
	uint64_t host, copy;
};

/* The noted function that was compiled to the code at `start`, or NO_FUNCTION. */
uint32_t find_compiled(struct evidence *evidence, struct binary *binary, uint64_t start);
/* `chain` is not empty. An owner's function may be NO_FUNCTION. */
void find_owners(struct evidence *evidence, struct owner compiled,
		 const struct source_location *chain, size_t length, struct ownership *ownership);
bool has_indirect_call(const struct noted_function *function, struct source_point point);

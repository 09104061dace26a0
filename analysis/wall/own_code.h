/* Every wait ends in the scheduler. What people want to know is which of their functions asked. */
#pragma once

#include "symbols/symbolizer.h"

/* Zero it, then set the first two members. */
struct own_code {
	const struct profile *profile;
	struct symbolizer *symbolizer;
	VEC(uint8_t) verdicts; /* by frame */
};

void own_code_free(struct own_code *own);
/*
 * The stack without its innermost frames in the kernel and in the C and C++ libraries. If that
 * leaves nothing, it is only without the kernel's, or for a kernel thread the scheduler's.
 */
uint32_t own_code_stack(struct own_code *own, uint32_t stack);

/* The stacks of a profile as a tree, in which the children of each are sorted by address. */
#pragma once

#include "profile/profile.h"

struct call_order {
	const struct profile *profile;
	uint32_t *frames;		      /* their numbers, by object and offset */
	uint32_t *first_child, *next_sibling; /* by stack; 0 for none */
};

/* False when memory runs out. Free it even then. */
bool call_order_make(struct call_order *order, const struct profile *profile);
void call_order_free(struct call_order *order);
/* The stack after this one, depth first. The empty stack, 0, is both the first and the end. */
uint32_t call_order_next(const struct call_order *order, uint32_t stack);
/* The frames that a saved symbol may name are frames[*first] and as many as this returns. */
size_t call_order_frames_in(const struct call_order *order, const struct saved_symbol *symbol,
			    size_t *first);

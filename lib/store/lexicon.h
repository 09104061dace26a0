/*
 * What the records of a chain share: strings, objects, and the frames that have followed each
 * frame. A writer and a reader make the same changes to theirs, in the same order.
 */
#pragma once

#include "profile/profile.h"

/* A move refers to one of the successors that were used last. */
#define LEXICON_MAX_RANK 62

struct successor {
	uint32_t frame;
	uint32_t next; /* 0 at the end */
};

/* A zeroed one is empty. */
struct lexicon {
	struct profile *tables;		/* only its strings, objects and frames */
	VEC(uint32_t) first_successors; /* by frame; frame 0 has those of the empty stack */
	VEC(struct successor) successors;
	uint32_t records;
	uint32_t check; /* of the last body, so that a reader can tell that it has missed none */
	bool failed;
};

/* Leaves it empty and usable. */
void lexicon_free(struct lexicon *lexicon);
/* Before each record. False when memory runs out. */
bool lexicon_begin(struct lexicon *lexicon);
bool lexicon_failed(const struct lexicon *lexicon);
/* The memory that it holds, roughly. */
size_t lexicon_bytes(const struct lexicon *lexicon);

/*
 * A place among the successors of one frame. Those that are used gather at the front, in the order
 * of their use, so the children that a stack had last time come next each time.
 */
struct lexicon_place {
	uint32_t caller;
	uint32_t last; /* the successor that was used last; 0 at first */
};

/* Goes round from `place.last`: the successor after `after`, or 0 when all have been given. */
static inline uint32_t lexicon_next(const struct lexicon *lexicon, struct lexicon_place place,
				    uint32_t after)
{
	uint32_t first = lexicon->first_successors.items[place.caller];
	uint32_t next = after ? lexicon->successors.items[after].next : first;

	if (!next && place.last)
		next = first;
	return next == place.last ? 0 : next;
}

/* Uses the successor of that rank, from 1, and returns its frame; 0 if there is none. */
uint32_t lexicon_use(struct lexicon *lexicon, struct lexicon_place *place, uint32_t rank);
/* Adds a successor and uses it. Returns the frame's number. */
uint32_t lexicon_remember(struct lexicon *lexicon, struct lexicon_place *place, struct frame frame);

/* Sampled instructions are too many, and are told well enough by a neighbour. */
static inline bool lexicon_wants_near_frame(int64_t step, bool has_children)
{
	return has_children || step > 255 || step < -255;
}

/* Adds one profile to another, choosing and reshaping rows on the way. */
#pragma once

#include "profile/profile.h"

/* Which rows to take. Each member is a comma-separated list of shell patterns, or NULL for all. */
struct selection {
	const char *process; /* a name or a PID */
	const char *unit;    /* ".service" may be left off */
	const char *cpu;     /* ranges such as 0-2 are allowed */
	const char *phase;
	const char *board;
	const char *firmware; /* a reader of stores applies this, to whole intervals */
};

/* Whether `value`, which may be NULL, is one of `patterns`. NULL patterns match everything. */
bool selection_matches(const char *patterns, const char *value);
/* The same for a unit, whose ".service" may be left off. */
bool selection_matches_unit(const char *patterns, const char *unit);

#define TASK_ID_LABELS LABEL_PID "," LABEL_TID

struct merge_options {
	const struct selection *selection;
	/* Given to every row that lacks them, unless NULL or empty. */
	const char *board, *phase, *firmware, *slice, *boot;
	const char *dropped_labels; /* keys, with commas between; or NULL */
	const char *only_label;	    /* a key, or "" to keep none; NULL keeps the others too */
	/* Under this key, the values that are marked, by string, become LABEL_OTHERS. */
	const char *folded_key;
	const bool *is_folded;
	/* Unless NULL, by row: taken in place of its own. An empty one leaves the row out. */
	const struct amount *amounts;
	const struct row *rows;	  /* likewise */
	unsigned length_digits;	  /* to which the lengths of waits are rounded down, unless 0 */
	const bool *keeps_symbol; /* by saved symbol, or NULL for all */
	double time_left_out;	  /* from 0 to 1; the facts lose that part of their numbers */
	bool keeps_times;
	int64_t time_shift; /* is added to them */
};

/* `options` may be NULL. False when memory runs out. */
bool profile_merge(struct profile *into, const struct profile *from,
		   const struct merge_options *options);
/* A new profile with what profile_merge() would add, or NULL. */
struct profile *profile_copy(const struct profile *from, const struct merge_options *options);

/* Where numbers of stacks are kept. A zeroed one is empty. */
struct stack_places {
	VEC(uint32_t *) all;
};

/* Without memory, the stack there becomes 0. */
void stack_places_add(struct stack_places *places, uint32_t *place);
/* Copies those stacks with their saved symbols, and puts their new numbers in their places. They
 * become 0 if `from` is NULL. */
void profile_carry_stacks(struct profile *into, const struct profile *from,
			  const struct stack_places *places);

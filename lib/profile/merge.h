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
};

/* Whether `value`, which may be NULL, is one of `patterns`. NULL patterns match everything. */
bool selection_matches(const char *patterns, const char *value);
/* The same for a unit, whose ".service" may be left off. */
bool selection_matches_unit(const char *patterns, const char *unit);

#define TASK_ID_LABELS LABEL_PID "," LABEL_TID

struct merge_options {
	const struct selection *selection;
	/* Given to every row that lacks them, unless NULL or empty. */
	const char *board, *phase, *slice;
	const char *dropped_labels; /* keys, with commas between; or NULL */
	const char *only_label;	    /* a key, or "" to keep none; NULL keeps the others too */
	/* A stack with fewer samples keeps only its sampled frame, under a [cut] root. */
	uint64_t min_stack_samples;
};

/* `options` may be NULL. False when memory runs out. */
bool profile_merge(struct profile *into, const struct profile *from,
		   const struct merge_options *options);

/* The least min_stack_samples that leaves at most `max_stacks` stacks whole. */
uint64_t profile_stack_threshold(const struct profile *profile, size_t max_stacks);

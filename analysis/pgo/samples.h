/* What a profile says about one binary: where its samples fell, and which calls were under way. */
#pragma once

#include "symbols/symbolizer.h"

/* Amounts are weights, scaled so that a sample of average weight is 1. */
struct sampled_address {
	uint64_t address;
	double amount;
};

struct sampled_call {
	uint64_t callee; /* the start of its symbol, or 0 if it is in another file */
	uint64_t site;	 /* a byte of the call instruction, or 0 if it is in another file */
	double self;	 /* of the samples in the callee itself */
};

struct samples {
	struct binary *binary;
	const char *event;
	bool counts_instructions, is_kernel;
	uint64_t count;
	double real_part;		       /* of those; a roll-up keeps one sample for many */
	uint64_t other_count;		       /* of events that also stand for time */
	VEC(struct sampled_address) addresses; /* sorted */
	VEC(struct sampled_call) calls;	       /* sorted by site */
};

/* Fills in what tells the file at `path` from other builds. */
bool read_object_identity(const char *path, struct object *object, struct error *error);
/*
 * Gathers those of the file at `path`. With no `event` it takes instructions, if there are enough
 * of them. No samples is a failure. Zero `samples` first, and free it even then.
 */
bool samples_gather(struct samples *samples, const struct profile *profile, const char *event,
		    struct symbolizer *symbolizer, const char *path, struct error *error);
void samples_free(struct samples *samples);
/* The samples from `start` up to `end`. */
double samples_between(const struct samples *samples, uint64_t start, uint64_t end);

/*
 * Samples that wait for their user stack. With "perf record --call-graph fp,defer", the kernel
 * gives a sample only a cookie, and writes the stack once, as the thread returns to user space.
 */
#pragma once

#include "base/reader.h"
#include "base/vec.h"
#include "perfdata/header.h"

struct deferred_sample {
	uint64_t cookie;
	uint32_t tid;
	const struct perf_event *writer, *counted; /* they differ in a sampled group */
	uint64_t weight;
	uint8_t *bytes;
	size_t size;
};

/* A zeroed one is empty. */
struct deferred_samples {
	VEC(struct deferred_sample) waiting; /* the oldest first */
};

/* `chain` is empty if the stack never came. */
struct deferred_receiver {
	bool (*receive)(void *context, const struct deferred_sample *sample, struct reader chain,
			struct error *error);
	void *context;
};

void deferred_free(struct deferred_samples *samples);
/* Copies `record`. If too many wait, as when records were lost, it gives up on the oldest. */
bool deferred_add(struct deferred_samples *samples, struct deferred_sample sample,
		  struct reader record, struct deferred_receiver to, struct error *error);
/* Hands over those with that cookie. */
bool deferred_complete(struct deferred_samples *samples, uint64_t cookie, struct reader chain,
		       struct deferred_receiver to, struct error *error);
/* Hands over those of that thread, or all if `tid` is NULL, with no stack. */
bool deferred_give_up(struct deferred_samples *samples, const uint32_t *tid,
		      struct deferred_receiver to, struct error *error);

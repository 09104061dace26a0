/* Samples from every CPU, in time order, each with its process as it was at that moment. */
#pragma once

#include "sampler/plan.h"
#include "tasks/live_tasks.h"

struct sampler_sink {
	/* `weights` go by event of the plan, and are 0 for those that it is no sample of. */
	void (*sample)(void *context, const struct sample *sample,
		       const uint64_t weights[MAX_EVENTS]);
	/* A fact of the profile model: a loss, a throttle or a gap. */
	void (*fact)(void *context, const char *key, const char *text, uint64_t number);
	/* The plan's events or rate are about to change; all samples taken so far have been given.
	 */
	void (*plan_ends)(void *context);
	void *context;
};

/* For what has rings of its own, and must read them in step with the sampler's. */
struct sampler_follower {
	void (*begin_round)(void *context);
	/* Before each record. */
	void (*reach)(void *context, int64_t time);
	/* After the tasks have taken that record in. */
	void (*note_task)(void *context, struct reader record, int64_t time);
	void (*note_new_cpu)(void *context);
	/* Files may still be read. */
	void (*end_round)(void *context, int64_t now);
	void *context;
};

struct sampler;

/* Sampling starts at once, or at the target's exec. `tasks` must outlive the sampler. */
struct sampler *sampler_new(const struct sampling_request *request, const struct plan *plan,
			    struct live_tasks *tasks, struct sampler_sink sink,
			    struct notices notices, struct error *error);
void sampler_free(struct sampler *sampler);

void sampler_set_follower(struct sampler *sampler, const struct sampler_follower *follower);
const struct plan *sampler_plan(const struct sampler *sampler);
/* Readable when a ring is filling up. */
int sampler_fd(const struct sampler *sampler);
/* Hands on all records up to `now`, of CLOCK_MONOTONIC. Once a second it also checks the CPUs. */
void sampler_drain(struct sampler *sampler, int64_t now);
/* The busy cores' mean clock since the last call, in Hz. For a plan with a `top_frequency`. */
uint64_t sampler_take_frequency(struct sampler *sampler);
/* Whether nothing has run for a while, so that it may be drained less often. */
bool sampler_is_quiet(const struct sampler *sampler);
/* Takes no more samples; those taken can still be drained. */
void sampler_stop(const struct sampler *sampler);
/* Samples `divisor` times less often than was asked. Not for inherited events. */
void sampler_set_divisor(struct sampler *sampler, unsigned divisor);
unsigned sampler_divisor(const struct sampler *sampler);

/* The part of a recorder that watches threads leave the CPU and come back. */
#pragma once

#include "recorder/builder.h"
#include "sampler/sampler.h"

/* Zeros mean that no waits are recorded. */
struct wait_options {
	/*
	 * Without it, each wait of every sampled process gets a stack. With it, only the processes
	 * that it accepts are watched, and only waits of `threshold` or more are looked at.
	 */
	bool (*watches)(const void *context, const struct process *process);
	const void *context;
	bool is_on;
	int64_t threshold;
	uint64_t max_switches; /* a second; 0 for no limit */
};

struct wait_watch;

/*
 * It comes before the sampler, whose rings would overflow while the kernel sets these events up.
 * The builder and the tasks must outlive it.
 */
struct wait_watch *wait_watch_new(const struct wait_options *options,
				  const struct sampling_request *request, const struct plan *plan,
				  struct builder *builder, struct live_tasks *tasks,
				  struct error *error);
void wait_watch_free(struct wait_watch *watch);
/* Has the sampler's rounds drive the watch. */
bool wait_watch_start(struct wait_watch *watch, struct sampler *sampler, struct error *error);
/* The time by which the next round is wanted. */
int64_t wait_watch_due(const struct wait_watch *watch);

/* A sample of the first event. */
void wait_watch_sample(struct wait_watch *watch, const struct sample *sample, struct row row);
/* See recorder_take_longest_wait(). */
int64_t wait_watch_take_longest(struct wait_watch *watch);
/* Ends all waits, after the last round. */
void wait_watch_stop(struct wait_watch *watch);

/* Before builder_take(). Waits that began after `young` go whole into the next profile. */
void wait_watch_settle(struct wait_watch *watch, int64_t young);
/* After it. */
void wait_watch_turn(struct wait_watch *watch, const struct profile *last);

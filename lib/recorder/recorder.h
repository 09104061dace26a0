/* Sampler, unwinder and profile put together, for caromd, record and top. */
#pragma once

#include "profile/span.h"
#include "recorder/wait_watch.h"
#include "sampler/plan.h"
#include "tasks/file_access.h"
#include "tasks/kernel_symbols.h"
#include "tasks/shares.h"
#include "vitals/traffic.h"

struct recorder_options {
	struct sampling_request request;
	/* For a service. With NULL, the recorder starts a helper and has the limits of a short run.
	 */
	const struct file_access *access;
	struct share_limits limits;
	struct notices notices;
	bool keeps_times;      /* in the profiles */
	bool expects_rebuilds; /* as in struct builder_options */
	struct wait_options waits;
	struct kernel_symbols
		*kernel; /* if the caller has begun to read them; they are taken over */
};

struct recorder;

struct recorder *recorder_new(const struct recorder_options *options, struct error *error);
void recorder_free(struct recorder *recorder);
DEFINE_CLEANUP(struct recorder, recorder_free)

const struct plan *recorder_plan(const struct recorder *recorder);
/* Samples per second of a busy core, as of now; 0 if it cannot be known. */
uint64_t recorder_rate(const struct recorder *recorder);

/* Call recorder_poll() when this is readable, and a few times a second. */
int recorder_fd(const struct recorder *recorder);
/* Whether nothing has run for a while, so that every few seconds is enough. */
bool recorder_is_quiet(const struct recorder *recorder);
/* And by this time, on CLOCK_MONOTONIC. */
int64_t recorder_due(const struct recorder *recorder);
void recorder_poll(struct recorder *recorder);
/*
 * The longest stall of a watched thread since the last call, also one that is still going on. A
 * stall is a wait for a mutex, or one that follows a wait under the threshold.
 */
int64_t recorder_take_longest_wait(struct recorder *recorder);
/* Has the next profile count waits that have only just begun, which are else left for the one
 * after. */
void recorder_count_young_waits(struct recorder *recorder);
void recorder_set_limits(struct recorder *recorder, struct share_limits limits);
/* Adds DDR or L2 traffic to the vital signs, or leaves it out as at first. */
bool recorder_count_traffic(struct recorder *recorder, enum traffic_kind kind, bool is_wanted,
			    struct error *error);
/* Takes no more samples. */
void recorder_stop(struct recorder *recorder);
/* Samples `divisor` times less often than was asked, and notes that in the profile. */
void recorder_set_divisor(struct recorder *recorder, unsigned divisor);

/*
 * Hands over all that was sampled since the last call. The caller frees the profile and `span`.
 * NULL when memory ran out; the next profile then counts those samples as dropped.
 */
struct profile *recorder_take(struct recorder *recorder, struct span *span);
/* What recorder_take() would give, but for facts and loads. Only its trace may be taken away. */
struct profile *recorder_open_profile(const struct recorder *recorder);
struct span recorder_open_span(const struct recorder *recorder);
/* The CPU time that all samples so far stand for; 0 if the rate cannot be known. */
uint64_t recorder_sampled_time(const struct recorder *recorder);
/* For ending an interval early when it takes too much memory; see profile_entries(). */
size_t recorder_entries(const struct recorder *recorder);
/* Likewise after a suspend, so that what follows it is dated after it. */
bool recorder_has_slept(const struct recorder *recorder);

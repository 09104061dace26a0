/* The sampler's own state, for the files of this folder. */
#pragma once

#include "sampler/cpu_sampler.h"
#include "sampler/sampler.h"

struct sampler {
	struct sampling_request request;
	struct plan plan;
	struct sampler_sink sink;
	struct sampler_follower follower; /* or zeros */
	struct notices notices;
	struct live_tasks *live;
	struct tasks *tasks; /* its table */
	VEC(struct cpu_sampler) cpus;
	size_t ring_size;
	int epoll_fd;
	unsigned divisor, random_state;
	int64_t checked_at, glanced_at, scanned_at;
	int64_t news_at;	 /* of the last record of another process */
	int64_t gaps_made_up_at; /* when the gaps so far will be within their share of the time */
	uint32_t own_pid;
	struct clock_reading clocks; /* of all cores, since sampler_take_frequency() */
	uint64_t frequency;	     /* its last answer */
	bool needs_scan;	     /* records of tasks may have been missed */
};

/* The threads of a timed profile, for views that give each a lane. */
#pragma once

#include "profile/profile.h"

/* Its texts live as long as the profile, unchanged. */
struct traced_thread {
	const char *board, *process, *name; /* as last seen */
	int32_t pid, tid;
	uint64_t samples;
	bool has_waits;
};

struct traced_threads {
	VEC(struct traced_thread) all; /* in the order of their first rows in the trace */
	struct intern keys;
	uint32_t *by_labels; /* the index plus one, or 0 for labels that the trace lacks */
};

/* Zero it first, and free it even on failure, which means that memory ran out. */
bool traced_threads_find(struct traced_threads *threads, const struct profile *profile);
void traced_threads_free(struct traced_threads *threads);

static inline uint32_t traced_thread_of(const struct traced_threads *threads,
					const struct profile *profile,
					const struct timed_row *timed)
{
	return threads->by_labels[profile_row(profile, timed->row)->labels] - 1;
}

/* The index of the thread that has those labels in another profile, or the count of all. */
uint32_t traced_threads_match(const struct traced_threads *threads, const struct profile *other,
			      uint32_t labels);

enum thread_state {
	STATE_RUNNING, /* a sample */
	STATE_WAITING,
	STATE_PREEMPTED,
	STATE_UNTOLD, /* another event */
};

enum thread_state thread_state_of(const struct profile *profile, const struct timed_row *timed,
				  const char *sampled_event);
/* The time that one sample stands for, at the rate that held for longest. */
int64_t traced_sample_time(const struct profile *profile);

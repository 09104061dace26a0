/*
 * The last seconds of samples and waits, in bounded memory. They are written as small blocks, which
 * may go to pstore too. The blocks of a scene name each stack once, when it is first needed, so
 * that a sample is a few bytes; a scene needs no other.
 */
#pragma once

#include "base/reader.h"
#include "profile/span.h"

/* How the samples of a block were taken. */
struct reel_notes {
	const struct span *span; /* from the start of the profile until now */
	const char *mode, *event;
	uint64_t rate;
	uint32_t cpus;
};

struct reel_limits {
	int64_t length;
	size_t bytes, scene_bytes;
};

struct reel;

/* NULL when memory runs out. */
struct reel *reel_new(void);
void reel_free(struct reel *reel);
DEFINE_CLEANUP(struct reel, reel_free)
void reel_set_limits(struct reel *reel, struct reel_limits limits);

/*
 * Moves the trace of a growing profile to a new block, and returns that until the next call. It is
 * empty if memory ran out.
 */
struct reader reel_add(struct reel *reel, struct profile *profile, const struct reel_notes *notes);
/* The same for the last time, with its facts and saved names. It is then no longer timed. */
struct reader reel_finish(struct reel *reel, struct profile *profile,
			  const struct reel_notes *notes);
/* In place of that, if the profile was lost. */
void reel_forget_profile(struct reel *reel);
/* Appends all blocks, each as a blob. */
void reel_copy(const struct reel *reel, struct buffer *blocks);

/*
 * Makes a timed profile, and its span, of the blocks of the last boot among them. A block that is
 * missing or malformed loses the rest of its scene. NULL when memory runs out.
 */
struct profile *reel_play(struct reader blocks, struct span *span);

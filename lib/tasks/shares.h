/*
 * What is spent on behalf of processes has one bound, a share of it for each user but root, and a
 * smaller one for each process. Whoever passes a share loses detail, and nobody else does.
 */
#pragma once

#include "base/vec.h"

/* Zeros mean no limit. */
struct share_limits {
	size_t memory;
	double cpu; /* in cores */
};

/* The less needed a use is, the smaller the part of a share that it may take. */
enum memory_use {
	USE_TABLES, /* of mappings and of unwind rules */
	USE_JIT_NAMES,
	USE_COPIES, /* of files that may vanish */
	USE_COUNT
};

struct holdings {
	size_t bytes[USE_COUNT];
};

/* Of one process. */
struct share;

/* Zero it, then set the first two members. */
struct shares {
	struct share_limits limits;
	const int64_t *helper_time; /* counts as ours; or NULL */

	struct holdings total;
	VEC(struct user_share *) users;
	int64_t now;
	struct share *metered;
	int64_t metered_since;
	unsigned turns_unmetered;
};

/* After all its shares. */
void shares_free(struct shares *shares);
/* Charges the time since the last call to the share given then. NULL charges nobody. */
void shares_meter(struct shares *shares, struct share *share);

/* For the same user as `parent`, or for root if that is NULL. NULL when memory runs out. */
struct share *share_new(struct shares *shares, const struct share *parent);
void share_release(struct share *share);
void share_set_user(struct share *share, uint32_t user);
uint32_t share_user(const struct share *share);

/* Charges the time so far at once, in the middle of long work. */
void share_settle(struct share *share);
/* Whether there is time left for work that can be done without. */
bool share_has_time(struct share *share);
/* Whether it is so far over that not even its mappings are to be followed. */
bool share_is_exhausted(struct share *share);
/* 0 if this sample is to be left out; else the number of samples that it stands for. */
unsigned share_take_sample(struct share *share);
/* Whether it was ever refused memory that reports would miss. */
bool share_lacks_memory(const struct share *share);

/* The memory of one thing, which may outlive the process that pays for it. A zeroed one is closed.
 */
struct charge {
	struct share *share;
	struct holdings held;
};

void charge_open(struct charge *charge, struct share *share);
void charge_close(struct charge *charge);
/* A negative amount is given back, which never fails. */
bool charge_add(struct charge *charge, enum memory_use use, int64_t bytes);
/* Lets another share pay from now on, if it has the room. */
bool charge_move(struct charge *charge, struct share *share);

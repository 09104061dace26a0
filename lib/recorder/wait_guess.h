/*
 * Where waits that nobody saw may have been. Among a thread's waits of one length, each is as
 * likely to be seen as the next, so the last one seen is a fair stand-in.
 */
#pragma once

#include "base/util.h"

/* Four for each doubling, from a microsecond to seconds. */
#define GUESS_CLASSES 88

struct wait_guesses {
	uint32_t stacks[GUESS_CLASSES];
};

/* Makes `guesses` if it is NULL and memory allows. */
void wait_guesses_learn(struct wait_guesses **guesses, int64_t length, uint32_t stack);
/* Of the nearest length within that many doublings, or 0. `guesses` may be NULL. */
uint32_t wait_guesses_find(const struct wait_guesses *guesses, int64_t length, int doublings);

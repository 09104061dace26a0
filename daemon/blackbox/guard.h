/*
 * One small thread at a real-time priority. A starved thread cannot raise its own, so when the
 * daemon's loop gets no time at all, this one lends it the priority for a second, and the child
 * that opens files too.
 */
#pragma once

#include <sys/types.h>

#include "base/clock.h"
#include "base/error.h"

/* The loop must run at least this often, or it is taken to be starved. */
#define GUARD_LOOP_INTERVAL (100 * MILLISECOND)

struct guard;

/* From the loop's thread, while it has CAP_SYS_NICE. `prepare` runs first, in the new thread. */
struct guard *guard_start(int priority, pid_t helper, bool (*prepare)(struct error *error),
			  struct error *error);
void guard_stop(struct guard *guard);

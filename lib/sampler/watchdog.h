/* Finds hardware events that have gone silent or were crowded out, and records what is missing. */
#pragma once

#include "sampler/state.h"

struct watchdog_finding {
	int silent_cpu;	     /* whose counter stayed silent after it was armed again; or -1 */
	bool loses_too_much; /* to overflows that raised no interrupt */
};

struct watchdog_finding watch_counters(struct sampler *sampler, int64_t now);

/* How much memory the machine has left. */
#pragma once

#include "base/util.h"

/* In bytes. */
struct memory_state {
	uint64_t total;
	uint64_t available; /* what programs can get without swapping: MemAvailable */
};

/* `root` is "" outside tests. It allocates nothing, so it works when memory is short. */
bool memory_state_read(const char *root, struct memory_state *state);

/* Reads the instrumentation counters of the configured services into the store. */
#pragma once

#include "harvest/host.h"

struct harvester;

/*
 * Goes on from what the store holds, and takes a first reading. `host` must outlive it.
 * The functions below accept NULL, which is a daemon with nothing to harvest.
 */
struct harvester *harvester_start(const struct harvest_host *host, struct error *error);
void harvester_free(struct harvester *harvester);

/* What was counted since the last reading goes to the host's present phase. */
void harvester_read(struct harvester *harvester);
/* Does what is due, and returns when the next reading is. */
int64_t harvester_advance(struct harvester *harvester, int64_t now);

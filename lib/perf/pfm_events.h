/* The events that libpfm4 knows for this core. */
#pragma once

#include "perf/events.h"

/* Fills in the name, the type and the codes. */
bool pfm_events_find(const char *name, struct event *event);
void pfm_events_visit(void (*visit)(void *context, const char *name, const char *description),
		      void *context);

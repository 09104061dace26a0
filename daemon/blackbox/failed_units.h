/* Listens on the system bus for units of systemd that fail. Nothing here waits. */
#pragma once

#include "base/error.h"

struct failed_units;

/* Fails if this build or this machine cannot listen. */
bool failed_units_check(struct error *error);
/* NULL when memory runs out, and in a build without systemd. */
struct failed_units *failed_units_new(void);
void failed_units_free(struct failed_units *units);
/* One that matches and has failed since the last call, or NULL. It connects whenever it can. */
const char *failed_units_next(struct failed_units *units, const char *patterns, int64_t now);

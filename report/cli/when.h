#pragma once

#include "base/error.h"

/*
 * A moment as people type it: "10m", "2 hours ago", "03:10", "last Tuesday 03:10", an ISO date.
 * A time of day alone is the latest one up to `now`, or the first one after `*after` if that is
 * given. All are nanoseconds on the wall clock.
 */
bool parse_when(const char *text, int64_t now, const int64_t *after, int64_t *moment,
		struct error *error);
/* Whether it counts from now, as "10m" does, and so needs no clock that is set. */
bool when_is_relative(const char *text);

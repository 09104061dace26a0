/* Scores a sample profile against an instrumented one, function by function. */
#pragma once

#include "pgo/line_profile.h"
#include "pgo/profdata.h"

/* Appends a table and the scores. `lines` must have its outlines. Fails if no function is in both.
 */
bool compare_profiles(const struct line_profile *lines, const struct profdata *profdata,
		      struct buffer *out, struct error *error);

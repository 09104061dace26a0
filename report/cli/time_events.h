/* How a reading command chooses between samples and the time of waits. */
#pragma once

#include "cli/input.h"
#include "symbols/symbolizer.h"

/* The event of profile/waits.h that was asked for, or NULL. */
const char *time_event_asked(const struct input *input);
/* Fails, with the remedy, if time was asked for and `profile` has none. */
bool time_event_check(const struct input *input, const struct profile *profile,
		      struct error *error);
/*
 * Leaves in `*profile` what the view is to show, with no label but `only_label` unless that is
 * NULL. What it replaces goes to the input's `with_waits`. `symbolizer` may be NULL.
 */
bool time_event_choose(struct input *input, struct profile **profile, const char *only_label,
		       struct symbolizer *symbolizer, struct error *error);

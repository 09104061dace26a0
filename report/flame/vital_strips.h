/* The vital signs under the page's timeline: a strip for each, with figures for each slice. */
#pragma once

#include "flame/timeline.h"

/* Appends a JSON array that page/vitals.js reads, and that may stand inside a script element. */
bool vital_strips_write(const struct timeline *timeline, struct input *input, struct buffer *out,
			struct error *error);

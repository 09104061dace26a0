/* The Gecko format, version 24, which the Firefox Profiler upgrades to its own as it loads. */
#pragma once

#include "view/breakdown.h"

struct firefox_options {
	const char *event;
	int64_t start, end; /* on the wall clock, as the trace's times are */
	const struct intern *notes;
	const struct breakdown *breakdown; /* with no root */
	const uint32_t *row_nodes;
};

/* Samples are samples, and waits are markers with their stacks. `out` notes any failure. */
void firefox_encode(const struct profile *profile, const struct firefox_options *options,
		    struct buffer *out);

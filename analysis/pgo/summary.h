/* How far a compiler profile can be trusted, and what would make it better. */
#pragma once

#include "pgo/placement.h"

struct summary {
	const char *binary_path;
	const char *notes_path; /* NULL unless the profile is of .gcda files */
	const struct samples *samples;
	const struct run_counts *counts;
	const struct placement *placement;
	struct compiler compiler;
	bool is_raw;
};

/* Each sentence is one notice. */
void summary_explain(const struct summary *summary, const struct notices *notices);

/* Inferred counts, in the form of those that an instrumented program would have had. */
#pragma once

#include "counters/shape.h"
#include "gcda/flow.h"

/* Into empty `counters`. False when memory runs out. */
bool gcda_counters_fill(struct counters *counters, const struct evidence *evidence,
			const struct arc_counts *counts);

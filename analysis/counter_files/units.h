/* One of GCC's object files, where it is linked into two binaries. */
#pragma once

#include "counters/shape.h"

/* Whether both are from one compile. */
bool units_match(const struct counters *left, const struct counted_unit *left_unit,
		 const struct counters *right, const struct counted_unit *right_unit);
/* Fills an empty `sum` with one unit, from two that match. False when memory runs out. */
bool units_add(struct counters *sum, const struct counters *left,
	       const struct counted_unit *left_unit, const struct counters *right,
	       const struct counted_unit *right_unit);

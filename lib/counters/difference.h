/* What happened between two readings of the same counters. */
#pragma once

#include "counters/shape.h"

/* Whether the counters were set back to zero in between. Racing threads never get that far. */
bool counts_were_reset(const struct counter_shape *shape, const struct counts *earlier,
		       const struct counts *later);
/*
 * Into empty counts. A count that fell gives 0. Bits and times cannot be subtracted: a function
 * that ran in between, or of which that cannot be known, keeps those of the later reading.
 */
void counts_subtract(const struct counter_shape *shape, const struct counts *earlier,
		     const struct counts *later, struct counts *difference);

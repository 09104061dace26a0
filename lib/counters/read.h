/* One reading of the counters of a program or library, whichever compiler put them there. */
#pragma once

#include "counters/memory.h"
#include "counters/shape.h"

/* Into zeroed counters, which have no functions if it is not instrumented. Free them on failure. */
bool counters_read(const struct loaded_object *object, struct counters *counters,
		   struct error *error);

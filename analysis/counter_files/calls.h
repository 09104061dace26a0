/* How often each function was called, as far as its counters tell. */
#pragma once

#include "counter_files/names.h"

struct function_calls {
	uint64_t calls;
	bool has_calls; /* otherwise only `is_reached` is known */
	bool is_reached;
};

/* `calls` has a place for each function. GCC's .gcno files are looked for where they were made. */
void count_calls(const struct counters *counters, struct function_calls *calls);
/* What would make the missing numbers known. */
const char *calls_remedy(const struct counter_shape *shape);

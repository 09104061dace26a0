/* What the readers of the two families of counters share. */
#pragma once

#include "counters/memory.h"
#include "counters/shape.h"

/* Stands for a number within a region's file, the same in every process. */
uint64_t region_hash(const struct region *region, uint64_t number);
/* Both keep a site's values as nodes of value, count and next. False if the list has no end. */
bool read_value_list(const struct memory *memory, unsigned word_size, uint64_t node, uint32_t slot,
		     struct counts *counts);
/* Unless the last function's counts are whole and possible, a mark of damage replaces them. */
void finish_function(struct counters *counters, bool is_whole);
bool finish_reading(struct counters *counters, struct error *error);

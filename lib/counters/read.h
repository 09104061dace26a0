/* One reading of the counters of a program or library, whichever compiler put them there. */
#pragma once

#include "counters/memory.h"
#include "counters/shape.h"

/* Into zeroed counters, which have no functions if it is not instrumented. Free them on failure. */
bool counters_read(const struct loaded_object *object, struct counters *counters,
		   struct error *error);
/* Its build ID, or else a digest of its code. */
enum identity_kind elf_identity(const struct elf_file *file, struct build_id *identity);

/* The rest is for the readers of the two families. */

/* Stands for a number within a region's file, the same in every process. */
uint64_t region_hash(const struct region *region, uint64_t number);
/* Both keep a site's values as nodes of value, count and next. False if the list has no end. */
bool read_value_list(const struct memory *memory, unsigned word_size, uint64_t node, uint32_t slot,
		     struct counts *counts);
/* Unless the last function's counts are whole and possible, a mark of damage replaces them. */
void finish_function(struct counters *counters, bool is_whole);
bool finish_reading(struct counters *counters, struct error *error);

/*
 * The names that a runtime gives its generated code in /tmp/perf-PID.map. The file has no times and
 * addresses are reused, so it is followed as it grows and the latest entry counts.
 */
#pragma once

#include "base/buffer.h"
#include "tasks/proc_files.h"

struct jit_symbol {
	uint64_t start, end;
	char *name;
};

/* A zeroed one is empty. */
struct jit_map {
	FILE *file;
	int64_t read_at;
	VEC(struct jit_symbol) symbols; /* sorted, without overlaps */
};

void jit_map_free(struct jit_map *map);
/* Reads what was added, unless it was last called with the same `now`. */
void jit_map_update(struct jit_map *map, const struct proc_opener *opener, uint32_t pid,
		    int64_t now);
const struct jit_symbol *jit_map_find(const struct jit_map *map, uint64_t address);

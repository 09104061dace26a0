/*
 * The names that a runtime gives its generated code in /tmp/perf-PID.map. The file has no times and
 * addresses are reused, so it is followed as it grows and the latest entry counts.
 */
#pragma once

#include "tasks/file_access.h"
#include "tasks/shares.h"

struct jit_symbol {
	uint64_t start, end;
	char name[];
};

/* A zeroed one is empty. */
struct jit_map {
	void *symbols; /* for tsearch(); they do not overlap */
	struct charge charge;
	uint64_t offset;      /* up to which the file has been read */
	uint64_t tail_digest; /* of the last bytes before that, which show a file written anew */
	bool is_in_long_line;
	bool is_behind; /* with lines unread, any name may be out of date */
};

struct jit_source {
	const struct file_access *access;
	struct proc_file file;
	struct share *payer;
	int64_t born_at;  /* on the wall clock; a map older than that is an earlier process's */
	int64_t patience; /* the rest waits for the next update after so long; or 0 */
};

void jit_map_free(struct jit_map *map);
/* Reads what was added, as far as the payer's share allows. */
void jit_map_update(struct jit_map *map, const struct jit_source *source);
const struct jit_symbol *jit_map_find(const struct jit_map *map, uint64_t address);

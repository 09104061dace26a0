/* Where the functions of a file begin, for code that no symbol covers. Places are file offsets. */
#pragma once

#include "base/vec.h"
#include "elf/symbol_table.h"
#include "unwind/pages.h"

struct found_function {
	uint64_t start, end;
	bool is_thumb;
};

struct found_functions {
	VEC(struct found_function) all; /* sorted */
};

struct starts;

/* Borrows both. NULL when memory runs out. */
struct starts *starts_new(const struct elf_file *program, struct symbol_table *symbols);
void starts_free(struct starts *starts);
/* The function around an offset that is in no symbol. False if nothing tells. */
bool starts_find(struct starts *starts, uint64_t offset, struct found_function *function);

/* The rest is between this and the code for each machine. */

struct arm_starts;

struct arm_starts *arm_starts_new(const struct elf_file *program);
void arm_starts_free(struct arm_starts *starts);
/* Adds the functions around `offset`. No symbol lies between `low` and `high`. */
void arm_starts_explore(struct arm_starts *starts, uint64_t offset, uint64_t low, uint64_t high,
			struct found_functions *found);
/* Adds every function that .eh_frame describes, unsorted. */
void eh_frame_starts(const struct elf_file *program, struct found_functions *found);

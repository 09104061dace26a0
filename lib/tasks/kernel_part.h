/* The kernel itself or one module, and the names of its functions. */
#pragma once

#include "elf/elf_file.h"
#include "tasks/packed_names.h"

struct kernel_part {
	uint64_t start, end;
	char name[64];
	bool is_module;
	struct build_id build_id;
	uint64_t serial; /* tells it from a part that had its place before */
};

/* Eight bytes each, since a kernel has some 100,000. */
struct kernel_symbol {
	uint32_t offset; /* in its part */
	uint32_t name;
};

/* A zeroed one is empty. */
struct part_names {
	VEC(struct kernel_symbol) symbols;
	struct packed_names names;
	bool is_out_of_order;
};

struct kernel_function {
	uint32_t offset, size; /* it reaches to the next one */
	char name[PACKED_NAME_SIZE];
};

static inline bool kernel_part_holds(const struct kernel_part *part, uint64_t address)
{
	return part->start <= address && address < part->end;
}

/* Whether a module of this one's name is loaded, and is another build. */
bool kernel_part_is_rebuilt(const struct kernel_part *part);

void part_names_free(struct part_names *names);
/* Of several names for one offset the first is kept: kallsyms lists the best one first. */
void part_names_add(struct part_names *names, uint32_t offset, const char *name);
/* Between the last addition and the first search. */
void part_names_finish(struct part_names *names);
bool part_names_find(const struct part_names *names, uint32_t offset,
		     struct kernel_function *function);

/* Symbols of Thumb functions, and addresses of returns to them, have their lowest bit set. */
static inline uint64_t live_code_address(uint64_t address)
{
#ifdef __arm__
	return address & ~UINT64_C(1);
#else
	return address;
#endif
}

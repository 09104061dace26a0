/*
 * One unit's lines by address, from DWARF 2 to 5. libdw sorts the rows of all functions together,
 * so that those of a function which the linker dropped lie among the rows of live code.
 */
#pragma once

#include "base/reader.h"
#include "base/vec.h"

/* It lasts until the next one. */
struct line_row {
	uint64_t address;
	uint32_t order;
	uint32_t file; /* a number in the unit's table of files */
	uint32_t line, discriminator;
	bool ends_sequence;
};

/* A zeroed one is empty. */
struct line_table {
	VEC(struct line_row) rows;
};

/* `unit` starts at the unit's header in .debug_line. What is damaged is left out. */
void line_table_read(struct line_table *table, struct reader unit);
/* NULL where there is no code. */
const struct line_row *line_table_find(const struct line_table *table, uint64_t address);

/* Linkers move a function that they drop to address 0 or 1, or to the very top. */
static inline bool is_dropped_address(uint64_t address)
{
	return address <= 1 || address >= UINT64_MAX - 1 || address == UINT32_MAX ||
	       address == UINT32_MAX - 1;
}

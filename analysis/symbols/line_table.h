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
	uint32_t file; /* a number in the unit's table of files */
	uint32_t line, column, discriminator;
};

/* The rows of one piece of code. Functions that the linker folded into one have one each. */
struct line_sequence {
	uint64_t start, end;
	uint32_t first_row, row_count;
};

/* A zeroed one is empty. */
struct line_table {
	VEC(struct line_row) rows;
	VEC(struct line_sequence) sequences; /* sorted */
	/* If this is set, each row that begins a statement is kept, even one that has no code. */
	bool keeps_statements;
	VEC(struct line_row) statements; /* sorted */
};

void line_table_free(struct line_table *table);
/* `unit` starts at the unit's header in .debug_line. What is damaged is left out. */
void line_table_read(struct line_table *table, struct reader unit);
/* NULL where there is no code. Of folded functions, it takes the one declared at `function_line`.
 */
const struct line_row *line_table_find(const struct line_table *table, uint64_t address,
				       unsigned function_line);

/* Linkers move a function that they drop to address 0 or 1, or to the very top. */
static inline bool is_dropped_address(uint64_t address)
{
	return address <= 1 || address >= UINT64_MAX - 1 || address == UINT32_MAX ||
	       address == UINT32_MAX - 1;
}

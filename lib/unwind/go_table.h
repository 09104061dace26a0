/*
 * Go's table of functions, .gopclntab. The runtime needs it, so it survives stripping. The layouts
 * are those of runtime/symtab.go, from Go 1.2 on.
 */
#pragma once

#include "elf/elf_file.h"
#include "unwind/pages.h"

/* Places are file offsets. A zeroed one has no functions. */
struct go_table {
	uint32_t function_count;
	uint8_t word_size, instruction_unit;
	uint8_t entry_size;   /* of a function's start, and of the offset of its record */
	uint8_t flags_offset; /* in a record; 0 if it has none */
	uint64_t text;	      /* the address that starts count from */
	uint64_t index, records, names, value_tables;
};

struct go_function {
	uint64_t start, end; /* addresses */
	uint64_t record;
};

/* False if the file has none. */
bool go_table_open(const struct elf_file *file, struct view *bytes, struct go_table *table);
struct go_function go_table_function(const struct go_table *table, struct view *bytes,
				     uint32_t number);
bool go_table_find(const struct go_table *table, struct view *bytes, uint64_t address,
		   struct go_function *function);

/* A name that does not fit is cut short. */
void go_function_name(const struct go_table *table, struct view *bytes,
		      const struct go_function *function, char *name, size_t size);
/* Whether a stack begins with it: it has no caller, or has left its caller on another stack. */
bool go_function_is_root(const struct go_table *table, struct view *bytes,
			 const struct go_function *function);
/* How far the function has lowered the stack pointer at that address. */
bool go_function_depth(const struct go_table *table, struct view *bytes,
		       const struct go_function *function, uint64_t address, int32_t *depth);

/* Function names by link-time address, gathered from the symbol tables of one program's files. */
#pragma once

#include "base/vec.h"
#include "elf/elf_file.h"

struct symbol {
	uint64_t start, end; /* without the Thumb bit */
	const char *name;    /* lives as long as the file that it came from */
	unsigned rank;	     /* among the names of one address, the lowest is the best */
};

struct symbol_table;

/* NULL when memory runs out. */
struct symbol_table *symbol_table_new(void);
void symbol_table_free(struct symbol_table *table);
DEFINE_CLEANUP(struct symbol_table, symbol_table_free)

struct wanted_addresses {
	VEC(uint64_t) sorted;
};

/*
 * From now on, a section adds only the symbols whose size covers one of those, which spares most of
 * the work. `wanted` must outlive the table.
 */
void symbol_table_limit(struct symbol_table *table, const struct wanted_addresses *wanted);
/* Adds .symtab and .dynsym, unless they are over `max_bytes`. Of a module, only .text is named. */
void symbol_table_add(struct symbol_table *table, const struct elf_file *file, uint64_t max_bytes);
void symbol_table_add_one(struct symbol_table *table, struct symbol symbol);
/* Whether one of its files has kept the local functions too. */
bool symbol_table_is_whole(const struct symbol_table *table);
/* NULL between functions: a stripped file's gaps must not get their neighbours' names. */
const struct symbol *symbol_table_find(struct symbol_table *table, uint64_t address);
/* The next name for the same address, of a symbol that the table has just given; or NULL. */
const struct symbol *symbol_table_alias(const struct symbol_table *table,
					const struct symbol *symbol);
/* For an address in no symbol: the end of the one before it, and the start of the one after. */
void symbol_table_find_gap(struct symbol_table *table, uint64_t address, uint64_t *low,
			   uint64_t *high);
const struct symbol *symbol_table_find_name(const struct symbol_table *table, const char *name);

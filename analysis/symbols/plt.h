/* PLT entries have no symbols. Each is decoded to its GOT slot, as their sizes vary by linker. */
#pragma once

#include "base/vec.h"
#include "elf/symbol_table.h"

struct name_pool {
	VEC(char *) names;
};

void name_pool_free(struct name_pool *pool);
/* Adds "NAME@plt" for each entry, once the table has the other symbols. `pool` owns the names. */
void plt_add_symbols(struct symbol_table *table, const struct elf_file *file,
		     struct name_pool *pool);

/* The names that a stripped Go program keeps for its own use. */
#pragma once

#include "symbols/plt.h"

/* Whether the file has code in Go. Its names are added if the table lacks the local ones. */
bool go_add_symbols(struct symbol_table *table, const struct elf_file *file,
		    struct name_pool *pool);

/* The exported functions of a file that has no section headers, as sstrip leaves it. */
#pragma once

#include "elf/elf_file.h"

/* Both live as long as the file. */
struct dynamic_symbols {
	Elf_Data *symbols;
	Elf_Data *names; /* ends with a NUL */
};

/* False if there are none, or either table is over `max_bytes`. */
bool dynamic_symbols_find(const struct elf_file *file, uint64_t max_bytes,
			  struct dynamic_symbols *found);

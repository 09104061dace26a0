/* Turns .debug_frame into a compact table, for a file on the host or for memory on the board. */
#pragma once

#include "base/buffer.h"
#include "elf/elf_file.h"

/* Appends the table. Fails if the section, uncompressed, is larger than `max_section_size`. */
bool table_build(const struct elf_file *file, size_t max_section_size, struct buffer *table,
		 struct error *error);

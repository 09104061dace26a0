/* Makes the compact unwind tables that docs/call-stacks.md describes. */
#pragma once

#include "base/buffer.h"
#include "elf/elf_file.h"

/* Appends the table for a 32-bit ARM program, library or debug file with a .debug_frame. */
bool unwind_table_make(const struct elf_file *file, struct buffer *table, struct error *error);

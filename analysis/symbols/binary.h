/* One recorded object with the files that were found for it: its symbols and its debug data. */
#pragma once

#include "elf/symbol_table.h"
#include "symbols/debug_info.h"
#include "symbols/finder.h"
#include "symbols/starts.h"

struct binary;

/* Finding nothing is no failure. NULL when memory runs out. */
struct binary *binary_open(struct finder *finder, const struct object *object, const char *path);
void binary_free(struct binary *binary);
DEFINE_CLEANUP(struct binary, binary_free)

const struct found_files *binary_files(const struct binary *binary);
/* From an offset in a frame of `object` to a link-time address. */
bool binary_address(struct binary *binary, const struct object *object, uint64_t offset,
		    uint64_t *address);
/* NULL between functions. */
const struct symbol *binary_symbol(struct binary *binary, uint64_t address);
/* As symbol_table_alias(). A name may come more than once. */
const struct symbol *binary_alias(const struct binary *binary, const struct symbol *symbol);
/* The function around a file offset that is in no symbol. False if nothing tells. */
bool binary_guess_function(struct binary *binary, uint64_t offset, struct found_function *function);
bool binary_has_go_code(const struct binary *binary);
/* Then DWARF, which is large, has no more names of functions. */
bool binary_has_all_symbols(const struct binary *binary);
/* Opened on first use, which is slow. NULL without DWARF. */
struct debug_info *binary_debug_info(struct binary *binary);
/* As debug_info_locate(), and for modules too. */
size_t binary_locate(struct binary *binary, uint64_t address,
		     struct source_location chain[MAX_INLINE_DEPTH]);
/* Why DWARF that it has could not be read so far, or NULL. */
const char *binary_dwarf_problem(const struct binary *binary);

/* Source lines and inlined calls by address, from DWARF 2 to 5. Each unit is indexed on first use.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/util.h"

#define MAX_INLINE_DEPTH 64

/* Texts live as long as the Dwarf, and may be NULL. */
struct source_location {
	const char *function; /* its linkage name, if it has one */
	const char *file;
	unsigned line; /* 0 for code that belongs to no line */
	unsigned column;
	unsigned discriminator; /* as the compiler wrote it */
	unsigned function_line; /* where the function starts */
	bool is_verbatim;	/* the name is neither mangled nor that of a compiler's clone */
};

struct debug_info;

/* Borrows `dwarf`. NULL when memory runs out. */
struct debug_info *debug_info_new(Dwarf *dwarf);
void debug_info_free(struct debug_info *info);
/*
 * Fills `chain` from the innermost inlined function out to the compiled one; each entry after the
 * first is the place of a call. Returns its length, which is 0 where nothing is known.
 */
size_t debug_info_locate(struct debug_info *info, uint64_t address,
			 struct source_location chain[MAX_INLINE_DEPTH]);
/* Gives `visit` each start of a statement from `start` to `end`, in one unit. It names no function.
 */
void debug_info_visit_statements(struct debug_info *info, uint64_t start, uint64_t end,
				 void (*visit)(void *context, uint64_t address,
					       const struct source_location *),
				 void *context);
/* Gives `visit` the address of each row of each unit's lines. */
void debug_info_visit_rows(struct debug_info *info, void (*visit)(void *context, uint64_t address),
			   void *context);

/* A function whose code the linker replaced with another's, which is the same. */
struct folded_function {
	uint32_t unit;
	const char *name;
	unsigned line;
};

/* False unless a function of that name has lines of its own for that address. */
bool debug_info_find_folded(struct debug_info *info, uint64_t address, const char *name,
			    struct folded_function *function);
/* What was inlined into it is not known any more. */
struct source_location debug_info_locate_folded(struct debug_info *info,
						const struct folded_function *function,
						uint64_t address);
/* The folder that the unit with that address was compiled in, or NULL. */
const char *debug_info_folder(struct debug_info *info, uint64_t address);
/* The compiler and flags of the unit with that address, or NULL. */
const char *debug_info_producer(struct debug_info *info, uint64_t address);
/* A .dwo file that an address which was asked for has needed in vain, or NULL. */
const char *debug_info_missing_part(const struct debug_info *info);

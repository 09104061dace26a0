/* Which compiler made some code, and which one a profile is for. */
#pragma once

#include "pgo/counts.h"

enum compiler_kind {
	COMPILER_CLANG,
	COMPILER_GCC,
	COMPILER_UNKNOWN
};

struct compiler {
	enum compiler_kind kind;
	unsigned version; /* the major one; 0 if unknown */
};

/* From a DW_AT_producer, which may be NULL. */
struct compiler compiler_of(const char *producer);
/*
 * Fills in what `wanted` leaves unknown from the compiler that made the code with the most samples.
 * Fails if that does not settle it.
 */
bool compiler_choose(struct compiler *wanted, const struct run_counts *counts,
		     struct debug_info *info, struct error *error);

/* An order of the sampled functions for the linker: hot ones first, each near its main caller. */
#pragma once

#include "pgo/counts.h"

enum linker {
	LINKER_LLD,  /* symbols, for --symbol-ordering-file */
	LINKER_GOLD, /* sections, for --section-ordering-file */
	LINKER_BFD,  /* a script, for -T */
};

void write_order(const struct run_counts *counts, struct binary *binary, enum linker linker,
		 struct buffer *out);

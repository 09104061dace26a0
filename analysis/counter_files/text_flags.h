/* The lines at the head of LLVM's text profile, and the flags that they stand for. */
#pragma once

#include "counters/llvm_layout.h"

static const struct {
	const char *line;
	uint64_t flags;
} llvm_text_flags[] = {
	{ ":csir", LLVM_FLAG_IR | LLVM_FLAG_CONTEXT },
	{ ":ir", LLVM_FLAG_IR },
	{ ":entry_first", LLVM_FLAG_ENTRY_FIRST },
	{ ":instrument_loop_entries", LLVM_FLAG_LOOP_ENTRIES },
	{ ":single_byte_coverage", LLVM_FLAG_SINGLE_BYTE },
};

/* Reads the lines back from a profile of ours, whichever compiler it is for. */
#pragma once

#include "base/intern.h"
#include "base/reader.h"
#include "base/vec.h"

/* The function is the innermost one, whether or not it was inlined. */
struct written_line {
	uint32_t function; /* among the names */
	uint32_t offset;
	uint64_t count;
};

/* Zero it first, and free it even on failure. */
struct written_lines {
	struct intern names;
	VEC(struct written_line) all;
};

/* False unless it is LLVM's text or an AutoFDO file, and whole. */
bool written_lines_read(struct written_lines *lines, struct reader bytes);
void written_lines_free(struct written_lines *lines);

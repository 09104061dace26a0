/* The constants that 32-bit ARM code keeps among its instructions. */
#pragma once

#include "code/decoder.h"

struct literal {
	uint64_t start, end;
};

/*
 * What a load from the PC or a table branch reads; false for other instructions. `text` is the
 * instruction in assembly language, and `halfword` its first two bytes.
 */
bool literal_of(const struct instruction *instruction, const char *text, uint16_t halfword,
		struct literal *literal);

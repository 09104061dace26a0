/* What capture.c writes and replay.c reads: these records, each followed by its stack bytes. */
#pragma once

#include <stdint.h>

enum {
	SNAPSHOT_REGISTERS = 33,
	SNAPSHOT_STACK_SIZE = 16384,
};

struct snapshot_header {
	uint64_t registers[SNAPSHOT_REGISTERS]; /* as perf would give them, so without the CPSR */
	uint64_t stack_size;
};

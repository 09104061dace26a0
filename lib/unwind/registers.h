/* From the registers of a perf sample to those of the machine that the task ran as. */
#pragma once

#include "unwind/machine.h"

/* By DWARF number. */
struct registers {
	uint64_t values[MACHINE_REGISTERS];
	uint64_t known; /* a bit for each */
};

/* Always gives the pc. Returns NULL if this build cannot unwind such a task. */
const struct machine *registers_load(const struct unwind_input *input, struct registers *registers,
				     uint64_t *pc);

/* From the registers and stack of a perf sample to those of the machine that the task ran as. */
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

/* The word at that offset in the sample's copy of the stack, if it is there. */
static inline bool stack_word(const struct unwind_input *input, uint64_t offset, size_t size,
			      uint64_t *value)
{
	if (offset >= input->stack_size)
		return false;

	struct reader word = reader_of(input->stack + offset, input->stack_size - (size_t)offset);

	*value = size == 4 ? reader_u32(&word) : reader_u64(&word);
	return !word.failed;
}

/* What the unwinder's fuzz targets share: a few walks over the file that each has made. */
#pragma once

#include "fuzz.h"

#include "../unit/unwind_fixture.h"

enum {
	FUZZ_STACK_WORDS = 64
};

/* Code with nothing to scan, whose calls return to 2, 4, 6 and so on. */
#define FUZZ_CALLS HALVES(0x4798, 0x4798, 0x4798, 0x4798, 0x4798, 0x4798, 0x4798, 0x4798)

/* One unwinder serves all inputs: a new one each time would cost more than the walks. */
static inline struct test_process *fuzz_process(void)
{
	static struct test_process process;

	return &process;
}

/* A stack of likely addresses takes a walk much further than one of random bytes would. */
static inline void fuzz_walk(struct test_process *process, uint32_t offset)
{
	bool narrow = process->input.is_32_bit;
	uint32_t stack[FUZZ_STACK_WORDS] = { 0 };

	for (uint32_t i = 0; i < FUZZ_STACK_WORDS; i += narrow ? 1 : 2)
		stack[i] = i % 7 == 6 ? STACK + 4 * i + 16 : TEXT(i * 2 % 32) + (narrow && i % 5);
	for (size_t i = 0; i < UNWIND_MAX_REGISTERS; i++)
		process->registers[i] = i == 14 || i == 30 ? TEXT(4) + narrow : STACK + 8;
	process->input.in_kernel = offset & 8;

	struct unwind_result result =
		process_unwind(process, TEXT(offset), (struct bytes){ stack, sizeof(stack) });

	if (!result.count || result.count > MAX_TEST_FRAMES)
		abort();
	for (size_t i = 0; i < result.count; i++)
		if (!process->frames[i].object)
			abort();
}

static inline void fuzz_walks(struct test_process *process)
{
	static uint64_t version;

	process->input.code_version = ++version;
	for (uint32_t offset = 0; offset < 32; offset += 6)
		fuzz_walk(process, offset);
}

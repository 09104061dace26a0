/* The input is ARM and Thumb machine code. */
#include "fuzz_unwind.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct elf_fixture fixture = { .machine = EM_ARM,
				       .entry = FIXTURE_TEXT + 25,
				       .text = { data, size } };
	struct test_process *process = fuzz_process();

	process_load(process, &fixture);
	fuzz_walks(process);
	fuzz_walk(process, MIN(size, FIXTURE_EXIDX - FIXTURE_TEXT) & ~1U);
	return 0;
}

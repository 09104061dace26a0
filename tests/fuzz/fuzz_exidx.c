/* The input is used as .ARM.extab, and as .ARM.exidx after one sound entry that points there. */
#include "fuzz_unwind.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct elf_fixture fixture = { .machine = EM_ARM,
				       .text = FUZZ_CALLS,
				       .extab = { data, size } };
	CLEANUP(buffer_free) struct buffer index = { 0 };
	struct test_process *process = fuzz_process();

	buffer_integer(&index, (uint32_t)(FIXTURE_TEXT - FIXTURE_EXIDX) & INT32_MAX, 4);
	buffer_integer(&index, FIXTURE_EXTAB - FIXTURE_EXIDX - 4, 4);
	buffer_bytes(&index, data, size);
	fixture.exidx = (struct bytes){ index.items, index.count };
	process_load(process, &fixture);
	fuzz_walks(process);
	return 0;
}

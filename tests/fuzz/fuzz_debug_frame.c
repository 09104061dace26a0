/* The input is an ARM function's call frame program, and then the rest of its .debug_frame. */
#include "fuzz_unwind.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct elf_fixture fixture = { .machine = EM_ARM, .text = FUZZ_CALLS };
	struct bytes start = WORDS(12, 0xffffffff, 0x7c020001, 0x000d0c0e, 12 + size, 0,
				   FIXTURE_BIAS + FIXTURE_TEXT, 32);
	CLEANUP(buffer_free) struct buffer section = { 0 };
	struct test_process *process = fuzz_process();

	buffer_bytes(&section, start.start, start.size);
	buffer_bytes(&section, data, size);
	buffer_bytes(&section, data, size);
	fixture.debug_frame = (struct bytes){ section.items, section.count };
	process_load(process, &fixture);
	fuzz_walks(process);
	return 0;
}

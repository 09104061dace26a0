/* The input is a compact table without the fields that identify it. */
#include "fuzz_unwind.h"
#include "unwind/table.h"

enum {
	COUNTS_SIZE = 8
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct elf_fixture fixture = { .machine = EM_ARM, .build_id = 1, .text = FUZZ_CALLS };
	struct bytes id = WORDS(4, 1, 0, 0, 0, 0, 0, 0, 0);
	struct test_process *process = fuzz_process();
	struct buffer *table = &process->companions[UNWIND_TABLE];

	if (size < COUNTS_SIZE)
		return 0;
	table->count = 0;
	buffer_bytes(table, TABLE_MAGIC, TABLE_MAGIC_SIZE);
	buffer_integer(table, TABLE_VERSION, 2);
	buffer_integer(table, EM_ARM, 2);
	buffer_bytes(table, data, COUNTS_SIZE);
	buffer_bytes(table, id.start, id.size);
	buffer_bytes(table, data + COUNTS_SIZE, size - COUNTS_SIZE);
	process_load(process, &fixture);
	fuzz_walks(process);
	return 0;
}

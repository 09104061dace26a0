/* The input is a whole program with GCC's or clang's counters, which is also its own memory. */
#include "fuzz.h"

#include "counters/freestanding.h"
#include "counters/read.h"

static bool read_image(void *file, uint64_t address, void *bytes, size_t size)
{
	uint64_t offset;

	return elf_file_offset_of(file, address, &offset) &&
	       elf_file_read(file, offset, bytes, size) == size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error error;
	CLEANUP(elf_file_freep) struct elf_file *file = elf_file_from_memory(data, size, &error);
	CLEANUP(counters_free) struct counters counters = { 0 };
	struct memory memory = { .read = read_image, .context = file };
	struct firmware_ranges ranges;

	if (!file)
		return 0;
	counters_read(&(struct loaded_object){ &memory, "program", file, NULL, 0 }, &counters,
		      &error);
	firmware_ranges(file, &ranges, &error);
	return 0;
}

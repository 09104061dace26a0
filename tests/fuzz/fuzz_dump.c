/* The input is a terminal's listing of memory, and then a copy of a kernel's counters. */
#include "fuzz.h"

#include "counters/freestanding.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(freestanding_reading_free) struct freestanding_reading reading = { 0 };
	CLEANUP(buffer_free) struct buffer copy = { 0 };
	CLEANUP(dump_free) struct dump dump = { 0 };
	struct error error;
	uint8_t bytes[32];

	dump_add_listing(&dump, (const char *)data, size, &error);
	vec_for_each(piece, &dump.pieces) {
		struct address_range range = { piece->address, sizeof(bytes) };

		if (range.start + range.size > range.start &&
		    dump_read(&dump, range.start, bytes, sizeof(bytes)) !=
			    !dump_first_gap(&dump, range).size)
			abort();
	}
	buffer_printf(&copy, "CLANGPGO");
	buffer_bytes(&copy, data, size);
	kernel_counters_read(&copy, &reading, &error);
	return 0;
}

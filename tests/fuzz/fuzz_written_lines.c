/* The input is a sample profile for clang or GCC. */
#include "fuzz.h"

#include "pgo/staleness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(written_lines_free) struct written_lines lines = { 0 };
	CLEANUP(staleness_free) struct staleness staleness = { 0 };

	if (written_lines_read(&lines, reader_of(data, size)) &&
	    !staleness_judge(&staleness, &lines))
		abort();
	return 0;
}

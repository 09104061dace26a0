/* The input is an indexed profile, as from 'llvm-profdata merge'. */
#include "fuzz.h"

#include "pgo/profdata.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(profdata_free) struct profdata profdata = { 0 };
	struct error error;

	if (profdata_parse(&profdata, data, size, &error) &&
	    profdata.names.count != profdata.functions.count)
		abort();
	return 0;
}

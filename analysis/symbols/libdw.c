#include "symbols/libdw.h"

struct late_library libdw = { .name = "libdw.so.1" };

bool libdw_load(const struct notices *notices)
{
	bool has_told = *libdw.problem;

	if (late_library_load(&libdw))
		return true;
	if (!has_told)
		notice(notices,
		       "lines and inlined calls need elfutils' libdw (%s); install it, or read the store on a host",
		       libdw.problem);
	return false;
}

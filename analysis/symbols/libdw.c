#include "symbols/libdw.h"

void *libdw_load(const struct notices *notices)
{
	static bool has_tried;
	static void *library;

	if (has_tried)
		return library;
	has_tried = true;
	library = late_library("libdw.so.1");
	if (!library)
		notice(notices,
		       "lines and inlined calls need elfutils' libdw (%s); install it, or read the store on a host",
		       dlerror());
	return library;
}

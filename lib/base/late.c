#include "base/late.h"

bool late_library_load(struct late_library *library)
{
	if (library->handle || *library->problem)
		return library->handle;
	library->handle = dlopen(library->name, RTLD_LAZY);
	if (!library->handle)
		snprintf(library->problem, sizeof(library->problem), "%s", dlerror());
	return library->handle;
}

/* For the libraries that a small image goes without, and that most commands never call. */
#pragma once

#include <dlfcn.h>

#include "base/util.h"

/* A static one with its name set is ready. */
struct late_library {
	const char *name;
	void *handle;
	char problem[256]; /* why it could not be loaded */
};

/* It is tried only once. */
bool late_library_load(struct late_library *library);

/* One of its functions, with the type that its header gives it. Only after it has been loaded. */
#define LATE(library, function)                                      \
	({                                                           \
		static __typeof__(function) *found_;                 \
		if (!found_)                                         \
			found_ = dlsym((library).handle, #function); \
		found_;                                              \
	})

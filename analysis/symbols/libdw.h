/* libdw, loaded when a file has DWARF. A board has none as a rule, and so needs no libdw. */
#pragma once

#include "base/error.h"
#include "base/late.h"

/* NULL if it is not installed. The first caller is told so. */
void *libdw_load(const struct notices *notices);

/* One of its functions. Only after libdw_load() has succeeded. */
#define LIBDW(function)                                                                  \
	({                                                                               \
		static __typeof__(function) *found_;                                     \
		found_ ?: (found_ = LATE(libdw_load(&(struct notices){ 0 }), function)); \
	})

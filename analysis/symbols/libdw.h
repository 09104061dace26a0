/* libdw, loaded when a file has DWARF. A board has none as a rule, and so needs no libdw. */
#pragma once

#include "base/error.h"
#include "base/late.h"

extern struct late_library libdw;

/* False if it is not installed. The first caller is told so. */
bool libdw_load(const struct notices *notices);

#define LIBDW(function) LATE(libdw, function)

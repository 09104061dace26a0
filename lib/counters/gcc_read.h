/* Reads the counters of GCC's -fprofile-generate and --coverage from memory. */
#pragma once

#include "counters/memory.h"
#include "counters/shape.h"

#define GCC_FIRST_RELEASE 11
#define GCC_LAST_RELEASE 16
#define RUN_GCC_AVERAGE 5

/* The major release from a version word such as "B22*", or 0 if it is none. */
unsigned gcc_release(uint32_t version);
/* As llvm_read(). It needs no symbols, and adds no function if the object has no counters. */
bool gcc_read(const struct loaded_object *object, struct counters *counters, struct error *error);

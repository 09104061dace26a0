/* For libraries that cost megabytes to load, and that most commands never call. */
#pragma once

#include <dlfcn.h>

/* NULL if it is not installed; dlerror() then says why. */
#define late_library(name) dlopen(name, RTLD_LAZY)
/* The function, with the type that its header gives it. */
#define LATE(library, function) ((__typeof__(function) *)dlsym(library, #function))

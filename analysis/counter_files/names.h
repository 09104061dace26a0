/* The names of counted functions. */
#pragma once

#include "counter_files/harvest.h"

/* A zeroed one is empty. */
struct function_names {
	struct intern strings;
	VEC(uint32_t) by_function; /* 0 where the name is not known */
};

void function_names_free(struct function_names *names);
/* GCC's come from the symbols of the program, which `request`, if it is not NULL, looks for. */
bool function_names_read(const struct counter_shape *shape, const struct harvest_request *request,
			 struct function_names *names, struct error *error);

/* As the compiler's files spell it: mangled, and in LLVM after its file if it is static. Or "". */
static inline const char *function_name(const struct function_names *names, size_t function)
{
	return intern_key(&names->strings, names->by_function.items[function]);
}

/* Without that file. */
const char *function_symbol(const char *name);
uint64_t llvm_name_hash(const char *name, size_t length);

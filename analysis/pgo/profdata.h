/* LLVM's indexed instrumentation profile, as 'llvm-profdata merge' writes it. */
#pragma once

#include "base/error.h"
#include "base/intern.h"

struct instrumented_function {
	uint64_t highest; /* of its counters */
	uint64_t entries;
};

/* Functions of one name are added up. Zero it first, and free it even on failure. */
struct profdata {
	struct intern names;			     /* without the file of a static function */
	VEC(struct instrumented_function) functions; /* by name */
	bool has_entries; /* else the counters are on chosen edges, and the entry may not be one */
};

bool profdata_parse(struct profdata *profdata, const void *bytes, size_t size, struct error *error);
void profdata_free(struct profdata *profdata);

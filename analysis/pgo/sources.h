/* Where code comes from, under the names by which a compiler will look for it. */
#pragma once

#include "symbols/binary.h"

/* Set `binary`, and zero the rest. The rest is about the function that was last asked for. */
struct sources {
	struct binary *binary;
	const struct symbol *symbol;
	struct buffer name;
	VEC(struct folded_function) folded; /* the others that the linker gave the same code */
	bool failed;
};

void sources_free(struct sources *sources);
/* As binary_locate(). The last name is valid until an address in another function is asked for. */
size_t sources_locate(struct sources *sources, uint64_t address,
		      struct source_location chain[MAX_INLINE_DEPTH]);

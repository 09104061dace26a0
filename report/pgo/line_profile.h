/* Counts by source position, as compilers want them: a tree of functions and their inlined calls.
 */
#pragma once

#include "base/intern.h"
#include "symbols/debug_info.h"

/* A line counted from its function's first, and the part of that line. */
struct position {
	uint32_t line_offset, discriminator;
};

/* One copy of a function. Number 0 is the root, whose children are the compiled functions. */
struct instance {
	uint32_t caller;
	struct position call;
	uint32_t name;
};

struct body_key {
	uint32_t instance;
	struct position position;
};

struct line_profile {
	struct intern names, instances, body;
	VEC(uint64_t) counts;	   /* by key of `body` */
	VEC(uint64_t) head_counts; /* by instance */
	bool failed;		   /* memory ran out */
};

void line_profile_init(struct line_profile *profile);
void line_profile_free(struct line_profile *profile);

/*
 * Notes that the instruction at `chain` was seen `count` times; a position keeps its highest count.
 * `is_packed` says that the discriminators are clang's. False if the instruction has no position.
 */
bool line_profile_add(struct line_profile *profile, const struct source_location *chain,
		      size_t length, bool is_packed, uint64_t count, bool is_entry);

static inline const struct instance *line_profile_instance(const struct line_profile *profile,
							   uint32_t id)
{
	return intern_key(&profile->instances, id);
}

/* Appends it in LLVM's text format. */
void line_profile_write_llvm(const struct line_profile *profile, struct buffer *out);

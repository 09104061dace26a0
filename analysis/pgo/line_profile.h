/* Counts by source position, as compilers want them: a tree of functions and their inlined calls.
 */
#pragma once

#include "base/intern.h"
#include "symbols/debug_info.h"

/* How the discriminators of a unit's debug data become those of the profile. */
enum discriminators {
	DISCRIMINATORS_DROPPED,
	DISCRIMINATORS_PLAIN,
	DISCRIMINATORS_PACKED, /* clang's */
};

/* A line counted from its function's first, and the part of that line. */
struct source_position {
	uint32_t line_offset, discriminator;
};

enum node_kind {
	NODE_LINE,     /* in a function or an inlined call; it has no name */
	NODE_TARGET,   /* of the calls on a line */
	NODE_INSTANCE, /* a compiled function under the root, else an inlined call */
};

struct line_key {
	uint32_t parent;
	uint32_t kind;
	struct source_position position;
	uint32_t name;
};

struct line_node {
	uint64_t count;	  /* of an instance: the sum of all lines under it, once finished */
	uint64_t entries; /* of a compiled function */
	uint32_t copy;	  /* of a line: the last compiled copy that had it, and its count there */
	uint64_t copy_count;
	uint32_t first_child, next_sibling; /* once finished; 0 for none */
};

/* GCC's debug data names a local function as its source does, such as "run" or "operator()". */
struct name_use {
	unsigned function_line; /* of the first that had it */
	bool is_shared;
};

/* Node 0 is the root, and name 0 is empty. A node's number is above its parent's. */
struct line_profile {
	struct intern names, keys;
	VEC(struct line_node) nodes; /* by key */
	uint32_t copy;
	VEC(struct name_use) name_uses; /* by name */
	bool has_outlines;
	bool failed; /* memory ran out */
};

static inline uint32_t line_offset_of(const struct source_location *location)
{
	return (location->line - location->function_line) & 0xffff;
}

void line_profile_init(struct line_profile *profile);
void line_profile_free(struct line_profile *profile);

/* Within one compiled copy of a function a line keeps its highest count. Copies add up. */
static inline void line_profile_begin_copy(struct line_profile *profile)
{
	profile->copy++;
}

/* Notes that the instruction at `chain` ran `count` times. Returns its line, or 0 if it has none.
 */
uint32_t line_profile_add(struct line_profile *profile, const struct source_location *chain,
			  size_t length, enum discriminators discriminators, uint64_t count);
void line_profile_add_target(struct line_profile *profile, uint32_t line, const char *name,
			     uint64_t count);
/* The compiled function that a node is in. */
uint32_t line_profile_function_of(const struct line_profile *profile, uint32_t node);
/* Adds each inlined call to the compiled function of its name too, if only one has it. Finishes. */
void line_profile_add_outlines(struct line_profile *profile);
/* Sums the instances and links the children: functions and targets by count, others by position. */
void line_profile_finish(struct line_profile *profile);

static inline const struct line_key *line_profile_key(const struct line_profile *profile,
						      uint32_t node)
{
	return intern_key(&profile->keys, node);
}

static inline const char *line_profile_name(const struct line_profile *profile, uint32_t node)
{
	return intern_key(&profile->names, line_profile_key(profile, node)->name);
}

#define for_each_child(child, profile, parent)                                   \
	for (uint32_t child = (profile)->nodes.items[parent].first_child; child; \
	     child = (profile)->nodes.items[child].next_sibling)

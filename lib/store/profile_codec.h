/* A profile as the body of a record, before compression. docs/store-format.md gives the layout. */
#pragma once

#include "base/error.h"
#include "base/reader.h"
#include "profile/profile.h"

/* More is refused. Writers end an interval at 200,000 entries in all its tables, or sooner. */
#define STORE_MAX_STACK_DEPTH 4096
#define STORE_MAX_TABLE_SIZE (UINT32_C(1) << 20)

/* Appends to `out`, which notes any failure. */
void profile_encode(const struct profile *profile, struct buffer *out);
struct profile *profile_decode(struct reader body, struct error *error);

enum profile_section {
	SECTION_STRINGS = 1,
	SECTION_OBJECTS = 2,
	SECTION_FRAMES = 3,
	SECTION_STACKS = 4,
	SECTION_LABEL_SETS = 5,
	SECTION_ROWS = 6,
	SECTION_FACTS = 7,
	SECTION_SYMBOLS = 8,
	SECTION_COUNT
};

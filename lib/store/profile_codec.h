/* A profile as the body of a record, before compression. docs/store-format.md gives the layout. */
#pragma once

#include "base/error.h"
#include "base/reader.h"
#include "store/lexicon.h"

/* More is refused. Writers end an interval at 200,000 entries in all its tables, or sooner. */
#define STORE_MAX_STACK_DEPTH 4096
#define STORE_MAX_TABLE_SIZE (UINT32_C(1) << 20)
#define STORE_MAX_TIMED_ROWS (UINT32_C(1) << 21)

/*
 * Both add to `lexicon`, which is of no more use after a failure. The first appends to `out`, which
 * notes any failure. The second takes format 1 too, and its error's code is 0 for damage.
 */
void profile_encode(const struct profile *profile, struct lexicon *lexicon, struct buffer *out);
struct profile *profile_decode(struct reader body, struct lexicon *lexicon, struct error *error);
/* For profile_decode(). False if it is malformed. */
bool profile_decode_format_1(struct reader body, struct profile *profile);

/* Adds an object, which both formats write alike, and returns its number. */
uint32_t profile_decode_object(struct reader *in, struct profile *profile);

/* Format 1 has the tags below these. */
enum body_section {
	SECTION_SIZES = 16,
	SECTION_NEW_STRINGS,
	SECTION_NEW_OBJECTS,
	SECTION_LABELS,
	SECTION_GROUPS,
	SECTION_MOVES,
	SECTION_CALL_SHAPES,
	SECTION_LEAF_SHAPES,
	SECTION_LARGE_COUNTS,
	SECTION_SIBLING_STEPS,
	SECTION_STEPS,
	SECTION_FAR_FRAMES,
	SECTION_FAR_NAMES,
	SECTION_FAR_OFFSETS,
	SECTION_KNOWN_FRAMES,
	SECTION_LOW_BYTES,
	SECTION_ROW_CODES,
	SECTION_AMOUNTS,
	SECTION_FACT_LIST,
	SECTION_SYMBOL_LIST,
	SECTION_TIMES,
	SECTION_TIMED_ROWS,
	SECTION_TIMED_AMOUNTS,
	SECTION_END
};

/* How a stack's frame follows from the one that its move refers to. */
enum move_kind {
	MOVE_SAME,
	MOVE_NEAR_PC,
	MOVE_NEAR_RETURN,
	MOVE_FAR,
	MOVE_KINDS
};

/* A shape holds the numbers of children and of rows, each up to this; the rest is a large count. */
#define SHAPE_LIMIT 3

/* How a row's amount follows from the usual one of its group. */
enum amount_code {
	AMOUNT_USUAL,
	AMOUNT_ONE_MORE,
	AMOUNT_SPELLED,
	AMOUNT_CODES
};

/* The rows of one event and label set. */
struct row_group {
	uint32_t event, labels;
	uint64_t period, samples, real; /* of its usual amount; `real` is 0 unless it was thinned */
};

/* A row names its group by its place among those used last, or else by this plus its number. */
#define RECENT_GROUPS 32

/* Puts `group` first. `place` is where it was, or RECENT_GROUPS. */
static inline void recent_groups_use(uint32_t recent[RECENT_GROUPS], size_t place, uint32_t group)
{
	memmove(recent + 1, recent, MIN(place, RECENT_GROUPS - 1) * sizeof(*recent));
	recent[0] = group;
}

/* The rows that one place in top has for a profile. Nothing here knows the terminal. */
#pragma once

#include "view/table.h"

#define PLACE_NAME_SIZE 256

enum sort_order {
	SORT_SELF,
	SORT_TOTAL,
	SORT_NAME,
	SORT_COUNT
};

#define TOP_GROUPINGS 5

/* In the order in which a key steps through them. */
extern const enum grouping top_groupings[TOP_GROUPINGS];
/* It ends with NULL. */
extern const char *const sort_names[];

/* What is being looked at. It holds no numbers of a profile, so it outlives each one. */
struct place {
	enum grouping by;
	/* Unless it is GROUP_NONE: only what is in the process, thread, unit or object `scope`.
	 */
	enum grouping scope_kind;
	char scope[PLACE_NAME_SIZE];
	uint64_t focus; /* the identity of the function whose calls are listed, or 0 */
	char focus_name[PLACE_NAME_SIZE];
	char filter[PLACE_NAME_SIZE];
};

enum section {
	SECTION_MAIN,
	SECTION_CALLERS,
	SECTION_CALLEES,
};

struct listing_row {
	uint32_t entity; /* 0 for the heading of a section */
	enum section section;
	struct amount self, total;
};

/* Zero it first. */
struct listing {
	struct breakdown breakdown;
	struct amount sum; /* what shares are shares of */
	VEC(struct listing_row) all;
	VEC(struct listing_row) rows; /* filtered and sorted */
};

void listing_free(struct listing *listing);
/* Replaces the contents. `profile` and `event` must outlive them. False when memory runs out. */
bool listing_build(struct listing *listing, const struct profile *profile,
		   struct symbolizer *symbolizer, const char *event, const struct place *place);
/* A copy of the profile's, with zeros outside the scope, for the caller to free; or NULL. */
struct amount *listing_amounts_in_scope(const struct profile *profile, const struct place *place);
/* Fills `rows`. */
void listing_arrange(struct listing *listing, const struct place *place, enum sort_order order);

const char *listing_name(const struct listing *listing, const struct listing_row *row);
const char *listing_object(const struct listing *listing, const struct listing_row *row);
/* The same for the same function or name in every listing, and never 0. */
uint64_t listing_identity(const struct listing *listing, uint32_t entity);

static inline double listing_percent(const struct listing *listing, struct amount amount)
{
	return 100 * (double)amount.weight / (double)MAX(listing->sum.weight, 1);
}

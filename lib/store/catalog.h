/* The boots that some stores hold: their order, and the date of each part of them. */
#pragma once

#include "base/clock.h"
#include "store/segment.h"

/* 2015. A clock that says less has not been set. */
#define CATALOG_EARLIEST_DATE (INT64_C(1420070400) * SECOND)

/* A time for which the wall clock was not set. `start` and `end` count from boot. */
struct clock_run {
	int64_t offset; /* as last seen */
	int64_t start, end;
	int64_t believed_offset;
};

/* What one store holds of one boot. */
struct extent {
	uint32_t store, boot;
	uint32_t previous; /* the boot's extent in an earlier store, plus one */
	int64_t start, end;
	VEC(struct clock_run) runs;
};

struct boot {
	uint32_t board;
	uint32_t last_extent;	      /* plus one */
	int64_t wall_start, wall_end; /* from the moment that it booted */
	bool is_present;	      /* it is the one that is running */
	struct boot_place place;
};

/* Zero it first. */
struct catalog {
	struct intern boards, keys;
	VEC(struct boot) boots; /* by key */
	VEC(struct extent) extents;
	int64_t present_offset; /* of this machine's wall clock */
};

void catalog_free(struct catalog *catalog);
/* Takes the intervals of each store in turn. These two give false when memory runs out. */
bool catalog_add(struct catalog *catalog, size_t store, const struct span *span);
bool catalog_finish(struct catalog *catalog);

/* NULL for a boot that began after the catalog was made. */
const struct boot *catalog_boot(const struct catalog *catalog, const struct span *span);
/* The offset of the wall clock that dates the span. docs/history.md gives the rules. */
int64_t catalog_date(const struct catalog *catalog, const struct boot *boot, size_t store,
		     const struct span *span);
/* Whether earlier and later stores cover any of the span's time. */
void catalog_find_overlaps(const struct catalog *catalog, const struct boot *boot, size_t store,
			   const struct span *span, bool *earlier, bool *later);

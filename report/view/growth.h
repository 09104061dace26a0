/* Follows the resident size of processes through a series of loads, to find those that leak. */
#pragma once

#include "profile/span.h"

#define GROWTH_MAX_POINTS 32
#define MAX_GROWERS 5

struct size_point {
	int64_t time; /* since boot */
	uint32_t size;
};

/* One process. Its points are thinned as they become too many, and the last is always the latest.
 */
struct size_curve {
	struct resident latest;
	uint8_t boot_id[16];
	int64_t wall_offset, spacing;
	size_t count;
	struct size_point points[GROWTH_MAX_POINTS];
};

/* A zeroed one is empty. Its size is bounded. */
struct growth {
	VEC(struct size_curve) curves;
};

struct grower {
	struct resident resident; /* with its last size */
	uint32_t first_size;
	int64_t start, end;	 /* on the wall clock */
	double bytes_per_second; /* 0 unless it grew steadily, up to its end */
};

/* The steady ones first, by their pace; then others by how much they grew. */
struct growers {
	size_t count;
	struct grower all[MAX_GROWERS];
};

void growth_free(struct growth *growth);
/* The load's times count from boot. False when memory runs out. */
bool growth_add(struct growth *growth, const struct span *span, const struct load *load);
struct growers growth_rank(const struct growth *growth);
/* Its pace if it is among the steady ones, else 0. */
double growers_pace_of(const struct growers *growers, const struct resident *resident);

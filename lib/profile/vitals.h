/* The machine's vital signs during one load. A zeroed set knows nothing. */
#pragma once

#include "base/util.h"

/* These values are stored, and so are the units, which are coarse so that noise takes no room. */
enum vital {
	VITAL_MEMORY_TOTAL = 0,	    /* 64 KiB */
	VITAL_MEMORY_AVAILABLE = 1, /* 64 KiB */
	VITAL_FREQUENCY = 2,	    /* MHz */
	VITAL_TEMPERATURE = 3,	    /* 0.1 degrees Celsius */
	VITAL_DDR = 4,		    /* MB a second, read and written */
	VITAL_DDR_WRITTEN = 5,	    /* MB a second */
	/* Rates, because a mean of percentages would let an idle minute outweigh a busy one. */
	VITAL_L2_HITS = 6,     /* 100 a second */
	VITAL_L2_REQUESTS = 7, /* 100 a second */
	VITAL_COUNT
};

/* In units. A mean still fits an int32_t after rounding. */
#define GAUGE_LIMIT (1 << 30)

/* In the unit of its vital sign. */
struct gauge {
	float mean;
	float seconds; /* that the mean is of; 0 if nothing is known */
	int32_t low, high;
};

/* A list has the largest processes first, and then some smaller ones that grow. */
#define LARGEST_RESIDENTS 5
#define MAX_RESIDENTS 8

struct resident {
	char process[16];
	uint32_t pid;
	uint32_t size; /* in KiB; the most that was seen */
};

struct residents {
	uint32_t count;
	struct resident all[MAX_RESIDENTS];
};

struct vitals {
	struct gauge gauges[VITAL_COUNT];
	struct residents residents;
};

/* In bytes, hertz, degrees Celsius, or bytes or events a second. */
struct vital_range {
	double low, mean, high;
};

static inline bool vitals_have(const struct vitals *vitals, enum vital which)
{
	return vitals->gauges[which].seconds > 0;
}

bool vitals_are_empty(const struct vitals *vitals);
/* It counts as one second's until vitals_set_length(). */
void vitals_set(struct vitals *vitals, enum vital which, struct vital_range range);
void vitals_set_one(struct vitals *vitals, enum vital which, double value);
/* The time that all that is known stands for. */
void vitals_set_length(struct vitals *vitals, int64_t length);
struct vital_range vitals_get(const struct vitals *vitals, enum vital which);
/* Means go by time, and extremes stay. */
void vitals_add(struct vitals *sum, const struct vitals *later);

/* The entry for the same process, or NULL. */
const struct resident *residents_find(const struct residents *list, const struct resident *wanted);
/* Adds it to the end, if it is new and there is room. */
void residents_append(struct residents *list, const struct resident *resident);
/* Keeps a list of at most LARGEST_RESIDENTS sorted; the smallest falls off its end. */
void residents_rank(struct residents *list, const struct resident *resident);

/* The load of stores over time: for each board, rows of one step with the breaks between them. */
#pragma once

#include "cli/input.h"
#include "view/growth.h"

enum chart_subject {
	SHOW_LOAD,
	SHOW_MEMORY,
	SHOW_FREQUENCY,
	SHOW_TEMPERATURE,
	SHOW_DDR,
	SHOW_L2,
};

enum entry_kind {
	ENTRY_LOAD,
	ENTRY_MARK,
	ENTRY_GAP,
	ENTRY_REBOOT,
};

struct entry {
	enum entry_kind kind;
	int32_t boot; /* as --boot numbers it */
	/* On the wall clock. A break has only times: from the last load before it to the next. */
	struct load load;
	double peak_percent;	    /* of the busiest load in a row */
	char phase[SPAN_NAME_SIZE]; /* of a row, or the one that a mark starts */
};

/* The busiest single load, and the stored interval that holds it. */
struct peak {
	struct load load;
	int64_t interval_start, interval_end;
	bool has_samples;
	struct boot_place boot;
};

struct track {
	char board[SPAN_NAME_SIZE];
	/* In the order of recording, which a board without a clock battery may not date so. */
	VEC(struct entry) entries;
	struct peak peak;
	struct vitals vitals; /* of all rows */
	struct growers growers;
};

/* Zero all but `subject` first, and free it even on failure. */
struct chart {
	enum chart_subject subject;
	int64_t step;
	int64_t resolution; /* the longest load */
	VEC(struct track) tracks;
};

/* A `step` of 0 gives about `rows` rows. Having no load to show is an error. */
bool chart_build(struct chart *chart, struct input *input, int64_t step, unsigned rows,
		 struct error *error);
void chart_free(struct chart *chart);
/* Of the row that holds that load. Rows start at round local times. */
int64_t chart_row_number(const struct load *load, int64_t step);
/* The next round step after `step` that is a multiple of `unit`. */
int64_t chart_wider_step(int64_t step, int64_t unit);

static inline double load_percent(const struct load *load, uint64_t busy)
{
	return MIN(100 * (double)busy / (double)MAX(load->capacity, 1), 100);
}

/* Two profiles on one scale, joined by name. */
#pragma once

#include "cli/input.h"
#include "flame/graph.h"

enum normalisation {
	NORMALISE_SHARE, /* each side is 100% */
	NORMALISE_TIME,	 /* per second recorded; the "before" side is 100% */
	NORMALISE_NONE,	 /* as they are, for runs of the same work; likewise */
};

extern const char *const normalisation_names[], *const side_names[];

struct side {
	struct input input;
	struct profile *profile;
	struct symbolizer *symbolizer;
	const char *event;
	int64_t duration;
};

struct change {
	const char *name;
	struct amount amounts[2]; /* by side */
	double before, after;	  /* in percent */
	bool is_noise;
};

/* Zero it, then set the sides' inputs and the first group. */
struct comparison {
	struct side sides[2];
	enum normalisation normalisation;
	struct breakdown_options by; /* for the table */
	bool counts_callees;

	struct scales scales;
	struct intern notes;
	struct flame_graph graph; /* it holds the names */
	struct change whole;
	VEC(struct change) changes; /* the real ones first, and then the largest */
};

void comparison_free(struct comparison *comparison);
/* Drops the results, so that it can be made again with other selectors. */
void comparison_forget(struct comparison *comparison);
/* Reads both sides and fills in the rest. What limits the data goes to the digest. */
bool comparison_make(struct comparison *comparison, struct error *error);
/* Fills a zeroed graph with the call trees of both sides. */
bool comparison_draw(struct comparison *comparison, struct breakdown_options tree,
		     struct flame_graph *graph, struct error *error);

/* Waits are timed, not sampled. So that a small change is noise, a millisecond is made a sample. */
void comparison_count_milliseconds(struct profile *profile);

/* What 100% is. */
const char *comparison_scale_text(const struct comparison *comparison);
/* These print to standard output, and give false when memory runs out. */
bool comparison_print_text(const struct comparison *comparison, size_t rows);
bool comparison_print_json(const struct comparison *comparison, size_t rows);
bool comparison_print_csv(const struct comparison *comparison, size_t rows);

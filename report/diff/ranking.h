/* The boards of a fleet, each compared with itself, the worst growth first. */
#pragma once

#include "diff/comparison.h"

/* What one board sampled of one event. Counts of different events do not compare. */
struct board_change {
	const char *board, *event;
	struct amount amounts[2]; /* by side, like the next */
	int64_t durations[2];
	double growth; /* of its load per second, in percent of what it was; infinite from none */
	bool is_noise;
	char *culprit;	       /* the function that grew most, where that was looked for; or NULL */
	double culprit_growth; /* on the same scale */
};

/* Zero it first, and free it even on failure. */
struct ranking {
	struct intern names, keys;
	VEC(struct board_change) rows;
	size_t one_sided[2]; /* boards that were left out, for having only that side */
	double median_growth;
	size_t grown, shrunk; /* by more than noise */
};

void ranking_free(struct ranking *ranking);
/* Reads the sides' inputs. The comparison's results are then those of some one board. */
bool ranking_make(struct ranking *ranking, struct comparison *comparison, struct error *error);

/* Weight per second. */
double ranking_load(const struct board_change *row, size_t side);

/* As those of a comparison. `argv` is the command as it was typed, and ends with NULL. */
bool ranking_print_text(const struct ranking *ranking, const struct comparison *comparison,
			size_t rows, char *const *argv);
bool ranking_print_json(const struct ranking *ranking, const struct comparison *comparison,
			size_t rows);
bool ranking_print_csv(const struct ranking *ranking, size_t rows);

/* The vital signs of a whole period, for the views that are not a chart of them. */
#pragma once

#include "cli/input.h"
#include "view/growth.h"

/* Zero it first. */
struct vitals_summary {
	struct vitals sum;
	struct growth growth;
	char board[SPAN_NAME_SIZE];
	bool has_board, is_mixed; /* a mean of several boards would describe none */
};

void vitals_summary_free(struct vitals_summary *summary);
/* Adds the span's loads, with the processes that `patterns` select. False when memory runs out. */
bool vitals_summary_add(struct vitals_summary *summary, const struct span *span,
			const char *patterns);
/* Adds all the intervals that an open input selects. It reads only their heads. */
bool vitals_summary_read(struct vitals_summary *summary, struct input *input, struct error *error);

/* Keeps those whose name or ID is among the patterns. NULL keeps all. */
void residents_select(struct residents *list, const char *patterns);

/* The ways of printing a report. All write to standard output, and keep any name as plain text. */
#pragma once

#include "store/store_reader.h"
#include "view/cause_formats.h"
#include "view/ratios.h"
#include "view/table.h"

struct report {
	const struct profile *profile;
	const char *source;
	const struct store_findings *findings;
	const struct breakdown *breakdown;
	const struct table *table;
	const struct intern *notes;
	const struct join *join;
	const struct wait_causes *causes; /* or NULL */
	size_t max_causes;
	struct ratios ratios;
	const char *modes;
	enum grouping by;
	bool is_tree;	     /* rows have depths */
	bool has_low_totals; /* see quality_pruned_weight() */
	bool is_callers;     /* so `self` means nothing */
	bool has_objects;
	size_t rows_left_out;
};

/* One cell that stays text in a spreadsheet, between `separator` and `suffix`. */
void csv_print_cell(const char *separator, const char *text, const char *suffix);

/* False when memory runs out. */
bool format_text(const struct report *report);
bool format_json(const struct report *report);
bool format_csv(const struct report *report);
bool format_folded(const struct report *report);

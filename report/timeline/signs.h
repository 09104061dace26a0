/* The parts of the text chart that differ when it shows a vital sign instead of the load. */
#pragma once

#include "timeline/chart.h"

/* For --show, in the order of enum chart_subject, with NULL at the end. */
extern const char *const chart_subject_names[];

/* Fails, with the likely cause, if no row has what is to be shown. */
bool signs_check(const struct chart *chart, struct error *error);
/* What follows the board's name, up to the step. */
void signs_print_title(const struct chart *chart, const struct track *track);
/* These two print what follows the time, in about that many columns. */
void signs_print_heading(const struct chart *chart);
void signs_print_row(const struct chart *chart, const struct track *track,
		     const struct vitals *vitals, size_t columns);
void signs_print_summary(const struct chart *chart, const struct track *track);

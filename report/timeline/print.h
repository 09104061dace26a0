#pragma once

#include "timeline/chart.h"

/* ASCII, apart from names. False when memory ran out. */
bool chart_print_text(const struct chart *chart, const struct input *input, size_t columns);
bool chart_print_json(const struct chart *chart);

#pragma once

#include <jansson.h>

#include "timeline/overview.h"

/* ASCII, apart from names. False when memory ran out. */
bool chart_print_text(const struct chart *chart, const struct input *input, size_t columns);
bool chart_print_overview(const struct chart *chart, const struct overview *overview,
			  const struct input *input, size_t columns);
/* Takes over `more`, whose keys are added. */
bool chart_print_json(const struct chart *chart, json_t *more);

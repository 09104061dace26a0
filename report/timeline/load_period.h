/* The --since and --until that select one load's interval, and no other. */
#pragma once

#include "base/quantity.h"
#include "timeline/chart.h"

struct load_period {
	struct short_text since, until;
};

struct load_period load_period_of(const struct load *load);

#pragma once

#include "counter_files/harvest.h"

/* Tells of functions with impossible counts, and of loops whose counts stay in registers. */
bool harvest_warn(const struct harvest_request *request, const struct harvest *harvest,
		  struct error *error);

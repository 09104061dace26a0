/* --fail-above: each fails, and lists them, if any grew by more than `limit` and beyond noise. */
#pragma once

#include "diff/ranking.h"

bool limit_check_rows(const struct comparison *comparison, double limit, struct error *error);
bool limit_check_boards(const struct ranking *ranking, double limit, struct error *error);

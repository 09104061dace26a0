/* Sends each interval that the position does not have yet, oldest first. */
#pragma once

#include "cli/input.h"
#include "fleet/position.h"
#include "fleet/pyroscope.h"

/* Prints what was sent and what was not. The position is saved, also on failure. */
bool send_stores(struct input *input, struct pyroscope *server, struct position *position,
		 const volatile sig_atomic_t *is_stopping, struct error *error);

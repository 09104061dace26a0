/* What systemd is told. Without it, these do nothing. */
#pragma once

#include "base/util.h"

/* One or more "KEY=value" lines of sd_notify(3). */
void supervisor_tell(const char *format, ...) PRINTF_LIKE(1, 2);
/* Whether systemd runs us, and so starts us again after a failure. */
bool supervisor_is_present(void);
/* How often to send WATCHDOG=1, or 0. */
int64_t supervisor_watchdog_period(void);

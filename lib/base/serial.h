#pragma once

#include <stdint.h>

/* Never 0 and never the same twice, so a cache may go by it. For one thread only. */
uint64_t serial_next(void);

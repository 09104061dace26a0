/* Amounts in words. Samples are counted, and the events of profile/waits.h are timed. */
#pragma once

#include "base/quantity.h"
#include "profile/waits.h"

struct phrase {
	char text[256];
};

/* With three digits, and its unit. */
struct short_text format_length(uint64_t ns);
/* Of a column of measure_text(). */
const char *measure_title(const char *event);
struct short_text measure_text(const char *event, struct amount amount);
/* "57 samples of cycles", or "1.16 s of wait (3 waits)". */
struct phrase measure_phrase(const char *event, struct amount amount);

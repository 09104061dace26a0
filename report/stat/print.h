#pragma once

#include "stat/tally.h"

/* Both append to `text`, which notes any failure. */
void tally_write_text(const struct tally *tally, struct buffer *text);
void tally_write_json(const struct tally *tally, struct buffer *text);

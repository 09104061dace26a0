/* The section of a head that holds the vital signs of its loads. */
#pragma once

#include "base/buffer.h"
#include "base/reader.h"
#include "profile/span.h"

/* Appends nothing if no load has any. */
void vitals_encode(const struct span *span, struct buffer *section);
/* Fills in the loads that `span` already has. Damage makes the reader fail. */
void vitals_decode(struct reader *section, struct span *span);

/* The sections of a body that hold its times. */
#pragma once

#include "store/profile_codec.h"

/* `places` gives, by row, where the body has it. */
void trace_encode(const struct profile *profile, const uint32_t *places,
		  struct buffer sections[SECTION_END]);
/* After the rows. False if it is malformed, or memory runs out. */
bool trace_decode(struct profile *profile, struct reader sections[SECTION_END]);

/* Notices that are kept, once each, to be shown later or to go into a file. */
#pragma once

#include "view/quality.h"

/* `notes` is a zeroed set of strings. */
struct notices notes_collector(struct intern *notes);

static inline const char *notes_text(const struct intern *notes, uint32_t id)
{
	return intern_key(notes, id);
}

/* All that quality.h has to say. */
void notes_explain(const struct profile *profile, const struct store_findings *findings,
		   const struct breakdown *breakdown, struct symbolizer *symbolizer,
		   const struct notices *notices);
/* Whether that event's weights are nanoseconds. */
bool event_name_is_timer(const char *event);

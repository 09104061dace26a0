/* What a view must say about how far its data can be trusted. Each sentence is one notice. */
#pragma once

#include "store/store_reader.h"
#include "view/breakdown.h"

/* Such as "hardware" or "hardware, timer". Replaces `scratch`, and returns the result. */
const char *quality_modes(struct buffer *scratch, const struct profile *profile);
/* The mode's caveats, and lost, throttled and dropped samples. */
void quality_explain_sampling(const struct profile *profile, const struct notices *notices);
void quality_explain_store(const struct store_findings *findings, const struct notices *notices);
/* The share of stacks that end early or have a gap, where, and the remedy. */
void quality_explain_cuts(const struct profile *profile, const char *event,
			  struct symbolizer *symbolizer, const struct notices *notices);
/* For the objects with the most samples that have no name, or no line: the places tried. */
void quality_explain_names(const struct profile *profile, const struct breakdown *breakdown,
			   struct symbolizer *symbolizer, const char *what_is_missing,
			   const struct notices *notices);
/* The weight of the stacks that Carom 0.1 rolled up to their last frame. Any total may lack so
 * much. */
uint64_t quality_pruned_weight(const struct profile *profile, const char *event);

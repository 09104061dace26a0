/* The selectors that depend on what the stores hold: --boot and --last. */
#pragma once

#include "store/store_reader.h"

bool period_parse_boot(const char *text, struct boot_choice *boots, struct error *error);
bool period_parse_last(const char *text, int64_t *length, struct error *error);
/* Narrows the query to that much of the end of what it selects. */
bool period_narrow_to_last(struct store_set *set, struct store_query *query, int64_t length,
			   struct error *error);
/* For a query whose time or boot matched nothing: says what there is, and gives false. */
bool period_fail_for_nothing(const struct store_set *set, const struct store_query *query,
			     const struct store_findings *findings, struct error *error);

/* Rules for the 64-bit machines from .eh_frame and .debug_frame, through libdw. */
#pragma once

#include "unwind/machine.h"

bool cfi_find(const struct machine *machine, const struct site *site, struct rule *rule);

/* For code that has no call frame information. */
bool site_is_in_plt(const struct site *site);
bool site_is_at_entry(const struct site *site);

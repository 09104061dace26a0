/* Rules for Go's code, on every machine. */
#pragma once

#include "unwind/machine.h"

/* False if the site is in no Go function. The rule may be RULE_NONE. */
bool go_rule_find(const struct machine *machine, const struct site *site, struct rule *rule);

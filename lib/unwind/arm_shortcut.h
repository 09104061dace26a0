/* The rule of ordinary compiled code, at a small part of the cost of the scans in arm_scan.h. */
#pragma once

#include "unwind/arm_scan.h"

/* ARM_FOUND_NOTHING if the scans must decide. A prologue has confirmed an ARM_FOUND_RETURN. */
enum arm_evidence arm_shortcut(struct arm_flow *flow, struct view *code, uint32_t position,
			       bool exact, struct rule *rule);
/* After that has failed: keeps what the scans found for the code that it skimmed. */
void arm_shortcut_learn(struct arm_flow *flow, struct view *code, const struct rule *rule,
			bool is_sure);

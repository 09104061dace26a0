/* Finding the push of lr that a function begins with, and what the code after it has saved. */
#pragma once

#include "unwind/arm_flow.h"

enum {
	ARM_MAX_PROLOGUE_DISTANCE = 65536
};

/* The position of the nearest one before this, or 0. Unless `is_careful`, it may be a literal. */
uint32_t arm_previous_prologue(struct arm_flow *flow, struct view *code, uint32_t position,
			       bool is_careful);
/* The room that was made for argument registers just before the push of lr. */
int32_t arm_pushed_arguments(struct view *code, uint32_t push);
/* For a path that began at the push. */
bool arm_rule_since_prologue(const struct arm_path *path, int32_t arguments, struct rule *rule);

/* The nearest one, read up to its first branch. NULL if that gives no rule. */
const struct arm_prologue *arm_prologue_before(struct arm_flow *flow, struct view *code,
					       uint32_t position, bool is_careful);
/* Notes that the function makes computed gotos, with that rule. */
void arm_prologue_note_dispatch(struct arm_flow *flow, struct view *code, uint32_t push,
				const struct rule *rule);

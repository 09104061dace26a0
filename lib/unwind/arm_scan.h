/* Rules from ARM and Thumb machine code alone. No function boundaries are needed. */
#pragma once

#include "unwind/arm_flow.h"

/* In rising order of strength. */
enum arm_evidence {
	ARM_FOUND_NOTHING,
	ARM_FOUND_LOOP,	    /* with no way out and no call, so lr may never have been saved */
	ARM_FOUND_JUMP,	    /* a jump with lr untouched: a tail call, or else a computed goto */
	ARM_FOUND_PROLOGUE, /* lr is about to be saved, so it holds the return address */
	ARM_FOUND_RETURN,   /* past a call */
	ARM_FOUND_DIRECT_RETURN,
};

/* Looks ahead for the function's return. `exact` is false for a return address. */
enum arm_evidence arm_scan_to_return(struct arm_flow *flow, struct view *code, uint32_t position,
				     bool exact, struct rule *rule);
enum arm_evidence arm_scan_within(struct arm_flow *flow, struct view *code, uint32_t position,
				  bool exact, unsigned max_steps, struct rule *rule);

enum arm_reach {
	ARM_REACH_NONE,
	ARM_REACH_DISPATCH, /* to a computed goto inside the frame, which may lead anywhere in it */
	ARM_REACH_TARGET,
};

/* Looks back for a prologue from which the code leads here. */
enum arm_reach arm_scan_from_prologue(struct arm_flow *flow, struct view *code, uint32_t position,
				      bool exact, struct rule *rule);
/* The rule at that file offset, if the function that starts at `entry` soon gets there. */
bool arm_scan_from_entry(struct arm_flow *flow, struct view *code, uint32_t entry, uint32_t offset,
			 struct rule *rule);

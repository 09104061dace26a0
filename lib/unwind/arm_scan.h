/* Rules from ARM and Thumb machine code alone. No function boundaries are needed. */
#pragma once

#include "unwind/arm_flow.h"

/* In rising order of strength. */
enum arm_evidence {
	ARM_FOUND_NOTHING,
	ARM_FOUND_JUMP,	    /* a jump with lr untouched: a tail call, or else a computed goto */
	ARM_FOUND_PROLOGUE, /* lr is about to be saved, so it holds the return address */
	ARM_FOUND_RETURN,   /* past a call */
	ARM_FOUND_DIRECT_RETURN,
};

/* Looks ahead for the function's return. `exact` is false for a return address. */
enum arm_evidence arm_scan_to_return(struct arm_flow *flow, struct view *code, uint32_t position,
				     bool exact, struct rule *rule);

/* Looks back for a prologue from which the code leads here. */
bool arm_scan_from_prologue(struct arm_flow *flow, struct view *code, uint32_t position, bool exact,
			    struct rule *rule);

/* Positive if the code at this offset looks like ARM, else Thumb; the further from 0, the surer. */
int arm_likeness(struct view *code, uint32_t offset);

#include "unwind/arm_shortcut.h"

#include "unwind/arm_prologue.h"

enum {
	MAX_EPILOGUE_STEPS = 32
};

static bool read_epilogue(struct arm_flow *flow, struct view *code, const struct skim_result *skim,
			  struct rule *rule)
{
	if (arm_scan_within(flow, code, skim->position, true, MAX_EPILOGUE_STEPS, rule) !=
	    ARM_FOUND_DIRECT_RETURN)
		return false;
	/* What was skimmed may have changed any register but sp and a frame pointer. */
	return rule->pc.kind == LOCATION_MEMORY &&
	       (rule->cfa.base == ARM_SP ||
		(rule->cfa.base >= FIRST_SAVED_REGISTER && rule->cfa.base <= ARM_R11 &&
		 !bit(skim->copies_of_sp, rule->cfa.base)));
}

/* What follows a call that never returns can lead to another function's epilogue. */
static bool prologue_agrees(struct arm_flow *flow, struct view *code, uint32_t position,
			    const struct rule *rule)
{
	const struct arm_prologue *prologue = arm_prologue_before(flow, code, position, false);

	if (!prologue)
		return false;
	if (rule->cfa.base != ARM_SP)
		return prologue->frame_pointer == rule->cfa.base;
	return rule->cfa.kind == LOCATION_VALUE && prologue->rule.cfa.offset == rule->cfa.offset;
}

/* Code that makes a call, or takes part in its function's computed gotos, is inside the frame. */
static bool take_prologue(struct arm_flow *flow, struct view *code, uint32_t position,
			  bool makes_calls, struct rule *rule)
{
	const struct arm_prologue *prologue = arm_prologue_before(flow, code, position, true);

	if (!prologue || !(makes_calls || prologue->has_dispatch))
		return false;
	*rule = prologue->rule;
	return prologue->has_dispatch || !prologue->frame_pointer;
}

enum arm_evidence arm_shortcut(struct arm_flow *flow, struct view *code, uint32_t position,
			       bool exact, struct rule *rule)
{
	struct skim_result skim;

	arm_skim(&flow->memo, code, position, &skim);

	bool is_sure = exact && !skim.crossed_call;

	switch (skim.end) {
	case SKIM_KNOWN:
		*rule = skim.known->rule;
		if (!is_sure && !prologue_agrees(flow, code, position, rule))
			return ARM_FOUND_NOTHING;
		is_sure &= !skim.known->crossed_call;
		break;
	case SKIM_EPILOGUE:
		if (!read_epilogue(flow, code, &skim, rule) ||
		    (!is_sure && !prologue_agrees(flow, code, position, rule)))
			return ARM_FOUND_NOTHING;
		break;
	case SKIM_NO_EXIT:
		if (!take_prologue(flow, code, position, !is_sure, rule))
			return ARM_FOUND_NOTHING;
		is_sure = false;
		break;
	default:
		return ARM_FOUND_NOTHING;
	}
	/* Early in an epilogue, a frame pointer may have moved already. */
	if (rule->cfa.base == ARM_SP)
		skim_memo_add(&flow->memo, code, &skim, rule, !is_sure);
	return is_sure ? ARM_FOUND_DIRECT_RETURN : ARM_FOUND_RETURN;
}

#include "unwind/arm_shortcut.h"

#include "unwind/arm_prologue.h"

enum {
	MAX_EPILOGUE_STEPS = 32
};

/* As a leaf does that saves only vector registers. */
static bool returns_through_lr(const struct rule *rule)
{
	return location_is_register(rule->pc, ARM_LR) && location_is_value(rule->cfa, ARM_SP);
}

/* Goes the last skim's way again. */
static bool leaves_lr_alone(struct arm_flow *flow, struct view *code, uint32_t position)
{
	arm_skim(&flow->memo, code, position, true, &flow->skim);
	return flow->skim.end != SKIM_UNCLEAR;
}

/* What was skimmed may have changed any register but sp and a frame pointer. */
static bool has_steady_base(const struct skim_result *skim, const struct rule *rule)
{
	unsigned base = rule->cfa.base;

	return base == ARM_SP ||
	       (base >= FIRST_SAVED_REGISTER && base <= ARM_R11 && !bit(skim->copies_of_sp, base));
}

static bool read_epilogue(struct arm_flow *flow, struct view *code, const struct skim_result *skim,
			  struct rule *rule)
{
	if (arm_scan_within(flow, code, skim->position, true, MAX_EPILOGUE_STEPS, rule) !=
	    ARM_FOUND_DIRECT_RETURN)
		return false;
	return returns_through_lr(rule) ||
	       (rule->pc.kind == LOCATION_MEMORY && has_steady_base(skim, rule));
}

static bool agrees(const struct arm_prologue *prologue, const struct rule *rule)
{
	if (!prologue)
		return false;
	if (rule->cfa.base != ARM_SP)
		return prologue->frame_pointer == rule->cfa.base;
	return rule->cfa.kind == LOCATION_VALUE && prologue->frame_size == rule->cfa.offset;
}

/* What follows a call that never returns can lead to another function's epilogue. */
static bool prologue_agrees(struct arm_flow *flow, struct view *code, uint32_t position,
			    const struct rule *rule)
{
	return agrees(arm_prologue_before(flow, code, position, false), rule) ||
	       agrees(arm_prologue_before(flow, code, position, true), rule);
}

/* Code that makes a call, or takes part in its function's computed gotos, is inside the frame. */
static bool take_prologue(struct arm_flow *flow, struct view *code, uint32_t position,
			  bool makes_calls, struct rule *rule)
{
	const struct arm_prologue *prologue = arm_prologue_before(flow, code, position, true);

	if (!prologue || !(makes_calls || prologue->has_dispatch))
		return false;
	*rule = prologue->rule;
	return prologue->has_dispatch || !prologue->frame_pointer || rule->cfa.base == ARM_R11;
}

static bool holds_at_marks(const struct skim_result *skim, const struct rule *rule, bool is_sure)
{
	if (skim->end == SKIM_UNCLEAR)
		return false;
	if (returns_through_lr(rule))
		return is_sure && skim->has_minded_lr;
	if (rule->pc.kind != LOCATION_MEMORY)
		return false;
	/* Early in an epilogue, a frame pointer may have moved already. */
	return rule->cfa.base == ARM_SP ||
	       (skim->end != SKIM_EPILOGUE && rule->cfa.base == ARM_R7 &&
		has_steady_base(skim, rule));
}

void arm_shortcut_learn(struct arm_flow *flow, struct view *code, const struct rule *rule,
			bool is_sure)
{
	if (holds_at_marks(&flow->skim, rule, is_sure))
		skim_memo_add(&flow->memo, code, &flow->skim, rule, !is_sure);
}

enum arm_evidence arm_shortcut(struct arm_flow *flow, struct view *code, uint32_t position,
			       bool exact, struct rule *rule)
{
	arm_skim(&flow->memo, code, position, false, &flow->skim);

	bool is_sure = exact && !flow->skim.crossed_call;

	switch (flow->skim.end) {
	case SKIM_KNOWN:
		*rule = flow->skim.known->rule;
		if (!has_steady_base(&flow->skim, rule) ||
		    (!is_sure && !prologue_agrees(flow, code, position, rule)))
			return ARM_FOUND_NOTHING;
		is_sure &= !flow->skim.known->crossed_call;
		break;
	case SKIM_EPILOGUE:
		if (!read_epilogue(flow, code, &flow->skim, rule) ||
		    (!is_sure && !prologue_agrees(flow, code, position, rule)))
			return ARM_FOUND_NOTHING;
		break;
	case SKIM_NO_EXIT:
		/* A function that never returns need not have a prologue. */
		if (!flow->skim.may_go_further ||
		    !take_prologue(flow, code, position, !is_sure, rule))
			return ARM_FOUND_NOTHING;
		is_sure = false;
		break;
	default:
		/* A runtime's own code pushes as it goes, and relies on its frame record. */
		if (exact || !take_prologue(flow, code, position, true, rule) ||
		    rule->cfa.base != ARM_R11)
			return ARM_FOUND_NOTHING;
	}
	if (returns_through_lr(rule) && !(is_sure && leaves_lr_alone(flow, code, position)))
		return ARM_FOUND_NOTHING;
	arm_shortcut_learn(flow, code, rule, is_sure);
	return is_sure ? ARM_FOUND_DIRECT_RETURN : ARM_FOUND_RETURN;
}

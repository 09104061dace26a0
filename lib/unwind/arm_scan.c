#include "unwind/arm_scan.h"

#include "unwind/arm_prologue.h"

/* These bound the time spent on one address; ordinary functions need a small part of each. */
enum {
	MAX_RETURN_STEPS = 4096,
	MAX_PROLOGUE_STEPS = 16384,
	MAX_PROLOGUES = 4,
	MAX_ENTRY_STEPS = 256, /* few, because the result is not cached */
};

static bool was_popped(const struct arm_path *path, struct location value)
{
	struct location sp = path->registers[ARM_SP];

	if (value.kind != LOCATION_MEMORY || sp.kind == LOCATION_UNKNOWN || sp.base != value.base)
		return false;
	/* An APCS frame loads sp together with pc. */
	if (sp.kind == LOCATION_MEMORY)
		return value.offset == offset_add(sp.offset, 4);
	return value.offset < sp.offset;
}

static bool is_return_address(const struct arm_path *path, struct location value)
{
	return location_is_register(value, ARM_LR) || was_popped(path, value);
}

/* For a path whose stack pointer counts from a word in memory. */
static bool count_from_reloaded_sp(const struct arm_path *path, struct rule *rule)
{
	struct location *const saved[] = { &rule->pc, &rule->kept[0], &rule->kept[1] };
	int32_t popped = rule->cfa.offset;

	for (size_t i = 0; i < ARRAY_SIZE(saved); i++)
		if (saved[i]->base == BASE_CFA)
			saved[i]->offset = offset_subtract(saved[i]->offset, popped);
	rule->cfa = path->reloaded_sp;
	rule->cfa_addend = (int16_t)popped;
	return rule->cfa_addend == popped;
}

/* The rule for leaving the function in the path's present state. */
static bool rule_on_leaving(const struct arm_path *path, struct location pc, struct rule *rule)
{
	struct location sp = path->registers[ARM_SP];
	struct rule found = {
		.kind = RULE_CHECKED,
		.cfa = sp,
		.pc = pc,
		.kept = { path->registers[ARM_R7], path->registers[ARM_R11] },
	};

	rule_note_saved(&found, path->registers);
	if (location_is_value(sp, BASE_CFA)) {
		if (!count_from_reloaded_sp(path, &found))
			return false;
	} else if (sp.kind == LOCATION_UNKNOWN || sp.base >= ARM_PC ||
		   (location_is_value(sp, ARM_SP) && sp.offset < 0)) {
		return false;
	}
	*rule = found;
	return true;
}

/* What a jump out of sight says, and where the return address then is. */
static enum arm_evidence judge_jump(const struct arm_flow *flow, struct location *pc)
{
	const struct arm_path *path = &flow->path;
	const struct arm_op *op = &flow->op;
	enum arm_evidence found = path->crossed_call ? ARM_FOUND_RETURN : ARM_FOUND_DIRECT_RETURN;
	struct location lr = path->registers[ARM_LR];
	bool pops = op->action == ARM_LOAD && (op->rn == ARM_SP || op_writes(op, ARM_SP));

	*pc = flow->destination;
	if ((pops || !was_popped(path, lr)) && is_return_address(path, *pc))
		return found;
	*pc = lr;
	if (pops || !is_return_address(path, lr))
		return ARM_FOUND_NOTHING;
	/* A tail call, beyond doubt if it follows an epilogue or goes through the PLT. */
	if (was_popped(path, lr) || !location_is_register(path->registers[ARM_SP], ARM_SP) ||
	    (op->action == ARM_LOAD && op->rn == ARM_IP))
		return found;
	return ARM_FOUND_JUMP;
}

enum arm_evidence arm_scan_within(struct arm_flow *flow, struct view *code, uint32_t position,
				  bool exact, unsigned max_steps, struct rule *rule)
{
	enum arm_evidence best = ARM_FOUND_NOTHING;
	bool loops = exact;
	enum arm_event event;

	arm_flow_start(flow, code, position, !exact, max_steps);
	flow->path.just_returned = !exact;
	while (best < ARM_FOUND_RETURN && (event = arm_flow_next(flow)) != ARM_FLOW_END) {
		struct location pc = flow->path.registers[ARM_LR];
		enum arm_evidence found = ARM_FOUND_NOTHING;

		loops &= event == ARM_FLOW_STEP && !op_is_call(&flow->op) &&
			 !op_writes(&flow->op, ARM_SP);
		if (event == ARM_FLOW_JUMP)
			found = judge_jump(flow, &pc);
		else if (op_pushes_lr(&flow->op) && is_return_address(&flow->path, pc))
			found = ARM_FOUND_PROLOGUE;
		if (found > best && rule_on_leaving(&flow->path, pc, rule))
			best = found;
	}
	return best == ARM_FOUND_NOTHING && loops ? ARM_FOUND_LOOP : best;
}

enum arm_evidence arm_scan_to_return(struct arm_flow *flow, struct view *code, uint32_t position,
				     bool exact, struct rule *rule)
{
	return arm_scan_within(flow, code, position, exact, MAX_RETURN_STEPS, rule);
}

/* Not a return or a PLT entry, which a path meets after straying into the next function. */
static bool may_be_computed_goto(const struct arm_flow *flow)
{
	const struct arm_op *op = &flow->op;

	return !op_writes(op, ARM_SP) && !(flow->path.lr_from_call && op->rn == ARM_LR) &&
	       !(op->action == ARM_LOAD && op->rn == ARM_IP);
}

static enum arm_reach follow_prologue(struct arm_flow *flow, struct view *code, uint32_t push,
				      uint32_t position, bool exact, struct rule *rule)
{
	int32_t arguments = arm_pushed_arguments(code, push);
	enum arm_reach reach = ARM_REACH_NONE;
	enum arm_event event;
	struct rule found;

	arm_flow_start(flow, code, push, false, MAX_PROLOGUE_STEPS);
	while ((event = arm_flow_next(flow)) != ARM_FLOW_END) {
		const struct arm_path *path = &flow->path;
		bool arrived =
			exact ? path->position == position
			      : op_is_call(&flow->op) && path->position + flow->op.size == position;

		if (event == ARM_FLOW_STEP && arrived)
			return arm_rule_since_prologue(path, arguments, rule) ? ARM_REACH_TARGET
									      : ARM_REACH_NONE;
		if (event == ARM_FLOW_JUMP && !reach && may_be_computed_goto(flow) &&
		    arm_rule_since_prologue(path, arguments, &found) &&
		    found.pc.kind == LOCATION_MEMORY) {
			*rule = found;
			reach = ARM_REACH_DISPATCH;
		}
	}
	return reach;
}

enum arm_reach arm_scan_from_prologue(struct arm_flow *flow, struct view *code, uint32_t position,
				      bool exact, struct rule *rule)
{
	uint32_t push = position;

	for (unsigned tried = 0; tried < MAX_PROLOGUES; tried++) {
		push = arm_previous_prologue(flow, code, push, true);
		if (!push || position - push > ARM_MAX_PROLOGUE_DISTANCE)
			break;

		enum arm_reach reach = follow_prologue(flow, code, push, position, exact, rule);

		if (reach == ARM_REACH_DISPATCH)
			arm_prologue_note_dispatch(flow, code, push, rule);
		if (reach != ARM_REACH_NONE)
			return reach;
	}
	return ARM_REACH_NONE;
}

bool arm_scan_from_entry(struct arm_flow *flow, struct view *code, uint32_t entry, uint32_t offset,
			 struct rule *rule)
{
	enum arm_event event;

	arm_flow_start(flow, code, entry, false, MAX_ENTRY_STEPS);
	while ((event = arm_flow_next(flow)) != ARM_FLOW_END)
		if (event == ARM_FLOW_STEP && (flow->path.position & ~1U) == offset)
			return arm_rule_since_prologue(&flow->path, 0, rule);
	return false;
}

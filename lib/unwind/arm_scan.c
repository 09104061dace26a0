#include "unwind/arm_scan.h"

/* These bound the time spent on one address; ordinary functions need a small part of each. */
enum {
	MAX_RETURN_STEPS = 4096,
	MAX_PROLOGUE_STEPS = 16384,
	MAX_PROLOGUE_DISTANCE = 65536,
	MAX_PROLOGUES = 4,
	MAX_ENTRY_STEPS = 256, /* few, because the result is not cached */
};

enum {
	ARGUMENT_BYTES = 16, /* r0 to r3, which a variadic function pushes before all else */
	ARGUMENT_PUSH_DISTANCE = 16,
	LITERAL_RANGE = 4096,
	MAX_WIDE_RUN = 32,
	BLOCK_BYTES = 256,
	LANDMARK_BYTES = 2 * BLOCK_BYTES,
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

/* The rule for leaving the function in the path's present state. */
static bool rule_on_leaving(const struct arm_path *path, struct location pc, struct rule *rule)
{
	struct location sp = path->registers[ARM_SP];

	if (sp.kind == LOCATION_UNKNOWN || sp.base >= ARM_PC ||
	    (location_is_value(sp, ARM_SP) && sp.offset < 0))
		return false;
	*rule = (struct rule){
		.kind = RULE_CHECKED,
		.cfa = sp,
		.pc = pc,
		.kept = { path->registers[ARM_R7], path->registers[ARM_R11] },
	};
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

enum arm_evidence arm_scan_to_return(struct arm_flow *flow, struct view *code, uint32_t position,
				     bool exact, struct rule *rule)
{
	enum arm_evidence best = ARM_FOUND_NOTHING;
	bool loops = exact;
	enum arm_event event;

	arm_flow_start(flow, code, position, !exact, MAX_RETURN_STEPS);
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

/* Where the value that a register had on entry is now, given a path from the prologue. */
static struct location find_saved(const struct arm_path *path, unsigned number, int32_t arguments)
{
	struct location sp = path->registers[ARM_SP];

	for (size_t i = 0; i < path->slot_count; i++) {
		const struct arm_slot *slot = &path->slots[i];
		bool popped = location_is_value(sp, ARM_SP) && slot->address.offset < sp.offset;

		if (location_is_register(slot->value, number) && slot->address.base == ARM_SP &&
		    !popped)
			return location_memory(BASE_CFA,
					       offset_subtract(slot->address.offset, arguments));
	}
	if (location_is_register(path->registers[number], number))
		return location_value(number, 0);
	return (struct location){ 0 };
}

static bool rule_since_prologue(const struct arm_path *path, int32_t arguments, struct rule *rule)
{
	static const uint8_t bases[] = { ARM_SP, ARM_R11, ARM_R7 };

	for (size_t i = 0; i < ARRAY_SIZE(bases); i++) {
		struct location base = path->registers[bases[i]];

		if (!location_is_value(base, ARM_SP))
			continue;
		*rule = (struct rule){
			.kind = RULE_CHECKED,
			.cfa = location_value(bases[i], offset_subtract(arguments, base.offset)),
			.pc = find_saved(path, ARM_LR, arguments),
			.kept = { find_saved(path, ARM_R7, arguments),
				  find_saved(path, ARM_R11, arguments) },
		};
		return rule->pc.kind != LOCATION_UNKNOWN;
	}
	return false;
}

/* The room that was made for argument registers just before the push of lr. */
static int32_t pushed_arguments(struct view *code, uint32_t push)
{
	uint32_t step = push & 1 ? 2 : 4;

	for (uint32_t back = step; back <= ARGUMENT_PUSH_DISTANCE; back += step) {
		struct arm_op op = arm_decode(code, push - back);
		int32_t size =
			offset_subtract(0, op.action == ARM_ADD ? op.immediate : op.writeback);
		bool reserves = op.action == ARM_ADD && op.rn == ARM_SP;
		bool pushes = op.action == ARM_STORE && op.registers >> 3 == 1;
		uint32_t position = push - back + op.size;

		if (!op_writes(&op, ARM_SP) || !(reserves || pushes) || size <= 0 ||
		    size > ARGUMENT_BYTES)
			continue;
		while (position < push && (op = arm_decode(code, position)).action != ARM_INVALID &&
		       !op_leaves(&op) && !op_is_call(&op))
			position += op.size;
		if (position == push)
			return size;
	}
	return 0;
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
	int32_t arguments = pushed_arguments(code, push);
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
			return rule_since_prologue(path, arguments, rule) ? ARM_REACH_TARGET
									  : ARM_REACH_NONE;
		if (event == ARM_FLOW_JUMP && !reach && may_be_computed_goto(flow) &&
		    rule_since_prologue(path, arguments, &found) &&
		    found.pc.kind == LOCATION_MEMORY) {
			*rule = found;
			reach = ARM_REACH_DISPATCH;
		}
	}
	return reach;
}

/*
 * The nearest position before this one whose opcode may be a push of lr, or 0. It passes over all
 * of a large function, so it takes the code in blocks.
 */
static uint32_t previous_push(struct view *code, uint32_t position, uint32_t lowest)
{
	bool thumb = position & 1;
	uint32_t step = thumb ? 1 : 2;
	uint16_t block[BLOCK_BYTES / 2];

	for (uint32_t end = position - thumb, start; end > lowest; end = start) {
		start = (end - 1) / BLOCK_BYTES * BLOCK_BYTES;
		if (!view_read(code, start, block, end - start))
			return 0;
		for (uint32_t i = (end - start) / 2; i >= step; i -= step) {
			uint32_t half = le16toh(block[i - 1]);

			if (half < 0xb500)
				continue;
			if (half == 0xe92d ||
			    (thumb ? half < 0xb600 || half == 0xf84d || half == 0xe96d
				   : half == 0xe52d))
				return (start + 2 * (i - step)) | thumb;
		}
	}
	return 0;
}

/* A run of halfwords that could each begin a 32-bit instruction pairs up from its start. */
static bool is_second_half(struct view *code, uint32_t offset)
{
	bool second = false;

	for (uint32_t back = 2; back <= MAX_WIDE_RUN; back += 2) {
		uint32_t half = view_u16(code, offset - back);

		/* The highest values are rather the top of a negative literal. */
		if (half < 0xe800 || half >= 0xff00)
			break;
		second = !second;
	}
	return second;
}

static bool is_literal(struct view *code, uint32_t offset)
{
	for (uint32_t back = 2; back <= MIN(offset, LITERAL_RANGE); back += 2) {
		uint32_t half = view_u16(code, offset - back);

		if (half >> 11 != 9 && half != 0xf8df)
			continue;
		struct arm_op op = arm_decode(code, (offset - back) | 1);

		if (op.action == ARM_LITERAL && op.target == (offset & ~3U) &&
		    !is_second_half(code, offset - back))
			return true;
	}
	return false;
}

/* One halfword in 256 reads as a 16-bit push of lr, whatever it really is. */
static bool is_prologue(struct view *code, uint32_t position)
{
	struct arm_op op = arm_decode(code, position);

	return op_pushes_lr(&op) && (op.size == 4 || !(is_second_half(code, position - 1) ||
						       is_literal(code, position - 1)));
}

/* The nearest prologue before this position and not below `lowest`, or 0. */
static uint32_t search_prologue(struct view *code, uint32_t position, uint32_t lowest)
{
	while ((position = previous_push(code, position, lowest)) && !is_prologue(code, position))
		;
	return position;
}

/* The same, however far back. Each address in a large function would search all of it again. */
static uint32_t previous_prologue(struct arm_flow *flow, struct view *code, uint32_t position)
{
	uint32_t landmark = position / LANDMARK_BYTES * LANDMARK_BYTES;
	uint32_t found = search_prologue(code, position, landmark),
		 from = landmark | (position & 1);
	struct arm_landmark *known = &flow->landmarks[position / LANDMARK_BYTES % ARM_LANDMARKS];

	if (found)
		return found;
	if (known->serial != code->serial || known->position != from)
		*known = (struct arm_landmark){
			code->serial, from,
			search_prologue(code, from, landmark - MIN(landmark, MAX_PROLOGUE_DISTANCE))
		};
	return known->prologue;
}

enum arm_reach arm_scan_from_prologue(struct arm_flow *flow, struct view *code, uint32_t position,
				      bool exact, struct rule *rule)
{
	uint32_t push = position;

	for (unsigned tried = 0; tried < MAX_PROLOGUES; tried++) {
		push = previous_prologue(flow, code, push);
		if (!push || position - push > MAX_PROLOGUE_DISTANCE)
			break;

		enum arm_reach reach = follow_prologue(flow, code, push, position, exact, rule);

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
			return rule_since_prologue(&flow->path, 0, rule);
	return false;
}

#include "unwind/arm_prologue.h"

enum {
	ARGUMENT_BYTES = 16, /* r0 to r3, which a variadic function pushes before all else */
	ARGUMENT_PUSH_DISTANCE = 16,
	LITERAL_RANGE = 4096,
	MAX_WIDE_RUN = 32,
	BLOCK_BYTES = 256,
	LANDMARK_BYTES = 2 * BLOCK_BYTES,
	MAX_PROLOGUE_INSTRUCTIONS = 32,
};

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

bool arm_rule_since_prologue(const struct arm_path *path, int32_t arguments, struct rule *rule)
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

int32_t arm_pushed_arguments(struct view *code, uint32_t push)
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
	uint16_t block[BLOCK_BYTES / 2];

	for (uint32_t end = offset, start; end && offset - end < LITERAL_RANGE; end = start) {
		start = (end - 1) / BLOCK_BYTES * BLOCK_BYTES;
		if (!view_read(code, start, block, end - start))
			return false;
		for (uint32_t at = start; at < end; at += 2) {
			uint32_t half = le16toh(block[(at - start) / 2]), base = (at + 4) & ~3U;

			if (half >> 11 == 9)
				base += 4 * bits(half, 7, 0);
			else if (half == 0xf8df)
				base += bits(view_u16(code, at + 2), 11, 0);
			else
				continue;
			if (base == (offset & ~3U) && !is_second_half(code, at))
				return true;
		}
	}
	return false;
}

/* The nearest push before this position and not below `lowest`, or 0. */
static uint32_t search_push(struct view *code, uint32_t position, uint32_t lowest)
{
	while ((position = previous_push(code, position, lowest))) {
		struct arm_op op = arm_decode(code, position);

		if (op_pushes_lr(&op) && (op.size == 4 || !is_second_half(code, position - 1)))
			break;
	}
	return position;
}

static struct arm_landmark *landmark_at(struct arm_flow *flow, const struct view *code,
					uint32_t position)
{
	return &flow->landmarks[(position / LANDMARK_BYTES + (uint32_t)code->serial * 37) %
				ARM_LANDMARKS];
}

/* The same, however far back. Each address in a large function would search all of it again. */
static uint32_t find_push(struct arm_flow *flow, struct view *code, uint32_t position)
{
	uint32_t mode = position & 1, first = position / LANDMARK_BYTES * LANDMARK_BYTES,
		 mark = first;
	uint32_t found = search_push(code, position, first);

	for (; !found && mark && first - mark < ARM_MAX_PROLOGUE_DISTANCE; mark -= LANDMARK_BYTES) {
		const struct arm_landmark *known = landmark_at(flow, code, mark);

		if (known->serial == code->serial && known->position == (mark | mode)) {
			found = known->prologue;
			break;
		}
		found = search_push(code, mark | mode, mark - LANDMARK_BYTES);
	}
	for (; first > mark; first -= LANDMARK_BYTES)
		*landmark_at(flow, code, first) =
			(struct arm_landmark){ code->serial, first | mode, found };
	return found;
}

static struct arm_prologue *entry_for(struct arm_flow *flow, const struct view *code, uint32_t push)
{
	uint32_t hash = (push ^ (uint32_t)code->serial << 22) * 0x9e3779b1;
	struct arm_prologue *entry = &flow->prologues[hash >> (32 - ARM_PROLOGUE_BITS)];

	if (entry->serial != (uint32_t)code->serial || entry->position != push)
		*entry =
			(struct arm_prologue){ .serial = (uint32_t)code->serial, .position = push };
	return entry;
}

/* One halfword in 256 reads as a 16-bit push of lr, whatever it really is. */
static bool is_real(struct arm_flow *flow, struct view *code, uint32_t push)
{
	struct arm_prologue *entry = entry_for(flow, code, push);

	if (!entry->is_checked)
		entry->is_literal = arm_decode(code, push).size == 2 && is_literal(code, push - 1);
	entry->is_checked = true;
	return !entry->is_literal;
}

uint32_t arm_previous_prologue(struct arm_flow *flow, struct view *code, uint32_t position,
			       bool is_careful)
{
	uint32_t push = find_push(flow, code, position);

	while (push && is_careful && !is_real(flow, code, push))
		push = find_push(flow, code, push);
	return push;
}

static uint8_t frame_pointer_of(const struct arm_path *path)
{
	if (location_is_value(path->registers[ARM_R7], ARM_SP) && path->position & 1)
		return ARM_R7;
	return location_is_value(path->registers[ARM_R11], ARM_SP) ? ARM_R11 : 0;
}

/* If r11 points at its own old value or at lr, and so is not just the address of a variable. */
static void count_from_frame_record(const struct arm_path *path, struct rule *rule)
{
	int32_t above_sp =
		offset_subtract(path->registers[ARM_R11].offset, path->registers[ARM_SP].offset);
	int32_t place = offset_subtract(above_sp, rule->cfa.offset);

	if (rule->cfa.base == ARM_SP && rule->kept[1].kind == LOCATION_MEMORY &&
	    (place == rule->pc.offset || place == rule->kept[1].offset))
		rule->cfa = location_value(ARM_R11, offset_subtract(0, place));
}

static void read_prologue(struct arm_flow *flow, struct view *code, struct arm_prologue *prologue)
{
	prologue->is_read = true;
	arm_flow_start(flow, code, prologue->position, false, MAX_PROLOGUE_INSTRUCTIONS);
	while (arm_flow_next(flow) == ARM_FLOW_STEP && flow->steps_left)
		if (op_leaves(&flow->op) || op_is_call(&flow->op))
			break;
	prologue->frame_pointer = frame_pointer_of(&flow->path);
	if (!arm_rule_since_prologue(&flow->path, arm_pushed_arguments(code, prologue->position),
				     &prologue->rule) ||
	    prologue->rule.pc.kind != LOCATION_MEMORY)
		prologue->rule.kind = RULE_NONE;
	prologue->frame_size = prologue->rule.cfa.offset;
	if (prologue->frame_pointer == ARM_R11 && !(prologue->position & 1))
		count_from_frame_record(&flow->path, &prologue->rule);
}

const struct arm_prologue *arm_prologue_before(struct arm_flow *flow, struct view *code,
					       uint32_t position, bool is_careful)
{
	uint32_t push = arm_previous_prologue(flow, code, position, is_careful);

	if (!push || position - push > ARM_MAX_PROLOGUE_DISTANCE)
		return NULL;

	struct arm_prologue *prologue = entry_for(flow, code, push);

	if (!prologue->is_read)
		read_prologue(flow, code, prologue);
	return prologue->rule.kind != RULE_NONE ? prologue : NULL;
}

void arm_prologue_note_dispatch(struct arm_flow *flow, struct view *code, uint32_t push,
				const struct rule *rule)
{
	struct arm_prologue *prologue = entry_for(flow, code, push);

	prologue->rule = *rule;
	prologue->frame_size = rule->cfa.offset;
	prologue->is_read = true;
	prologue->has_dispatch = true;
	prologue->frame_pointer = rule->cfa.base == ARM_SP ? 0 : rule->cfa.base;
}

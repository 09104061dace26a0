#include "unwind/arm_flow.h"

enum {
	CALL_CLOBBERS = 0xf | 1 << ARM_IP | 1 << ARM_LR,
	/* Other registers are not needed to find a caller, so their stores are not remembered. */
	WORTH_REMEMBERING = 1 << ARM_R7 | 1 << ARM_R11 | 1 << ARM_IP | 1 << ARM_LR,
	MAX_SWITCH_CASES = 256,
	MAX_GUARD_DISTANCE = 20,
	MAX_LOOP_ROUNDS = 3,
	SYSCALL_EXIT = 1,
	SYSCALL_EXIT_GROUP = 248,
};

/* Returns whether the key is in the set. A full set claims to hold whatever is added. */
static bool seen_before(struct arm_flow *flow, uint32_t key, bool add)
{
	uint32_t index = key * 0x9e3779b1 >> (32 - ARM_FLOW_SEEN_BITS);

	for (; flow->seen[index].generation == flow->generation;
	     index = (index + 1) % ARRAY_SIZE(flow->seen))
		if (flow->seen[index].key == key)
			return true;
	if (!add)
		return false;
	if (flow->seen_count >= ARRAY_SIZE(flow->seen) * 3 / 4)
		return true;
	flow->seen_count++;
	flow->seen[index].generation = flow->generation;
	flow->seen[index].key = key;
	return false;
}

/* A path that ran on from a call that never returns must not keep a sound one out. */
static bool first_visit(struct arm_flow *flow, uint32_t position)
{
	uint32_t depth = (uint32_t)flow->path.registers[ARM_SP].offset;

	return !seen_before(flow, position + depth * 0x01000193, true);
}

static uint32_t literal_key(uint32_t offset)
{
	return ~offset;
}

/* Sets a copy of the current path aside, to be the next one or the last. NULL if there is no room.
 */
static struct arm_path *set_aside(struct arm_flow *flow, bool next)
{
	if (flow->waiting_count == ARM_FLOW_PATHS)
		return NULL;
	if (next)
		flow->first_waiting = (flow->first_waiting - 1) % ARM_FLOW_PATHS;
	unsigned index = (flow->first_waiting + (next ? 0 : flow->waiting_count)) % ARM_FLOW_PATHS;

	flow->waiting_count++;
	flow->waiting[index] = flow->path;
	return &flow->waiting[index];
}

static bool resume(struct arm_flow *flow)
{
	if (!flow->waiting_count)
		return false;
	flow->path = flow->waiting[flow->first_waiting];
	flow->first_waiting = (flow->first_waiting + 1) % ARM_FLOW_PATHS;
	flow->waiting_count--;
	flow->running = true;
	return true;
}

static void clobber(struct arm_path *path, uint32_t registers)
{
	for (registers &= ~(1U << ARM_PC); registers; registers &= registers - 1)
		path->registers[__builtin_ctz(registers)] = (struct location){ 0 };
}

static void return_from_call(struct arm_path *path)
{
	clobber(path, CALL_CLOBBERS);
	path->lr_from_call = true;
	path->assumed = ARM_ALWAYS;
}

void arm_flow_start(struct arm_flow *flow, struct view *code, uint32_t position, bool after_call,
		    unsigned max_steps)
{
	if (!++flow->generation) {
		memset(flow->seen, 0, sizeof(flow->seen));
		flow->generation = 1;
	}
	flow->code = code;
	flow->steps_left = max_steps;
	flow->running = true;
	flow->op_pending = false;
	flow->first_waiting = flow->waiting_count = flow->seen_count = 0;
	flow->path = (struct arm_path){ .position = position, .assumed = ARM_ALWAYS };
	for (unsigned i = 0; i < ARM_PC; i++)
		flow->path.registers[i] = location_value(i, 0);
	if (after_call)
		return_from_call(&flow->path);
}

/* For use while an instruction runs, when the path's position is already the next one. */
static struct location read_register(const struct arm_flow *flow, unsigned number)
{
	uint32_t start = flow->path.position - flow->op.size;

	if (number == BASE_ZERO)
		return location_value(BASE_ZERO, 0);
	if (number == ARM_PC)
		return location_value(ARM_PC, (int32_t)(start & 1 ? start + 3 : start + 8));
	return flow->path.registers[number];
}

static void write_register(struct arm_flow *flow, unsigned number, struct location value)
{
	struct arm_path *path = &flow->path;

	/* Code that aligns its frame keeps the old stack pointer in it. An APCS frame loads pc too.
	 */
	if (number == ARM_SP && value.kind == LOCATION_MEMORY && !path->reloaded_sp.kind &&
	    !op_writes(&flow->op, ARM_PC) && !op_writes(&flow->op, ARM_R11)) {
		path->reloaded_sp = value;
		value = location_value(BASE_CFA, 0);
	}
	if (number == ARM_PC)
		flow->destination = value;
	else
		path->registers[number] = value;
}

static struct location displaced(struct location value, int32_t distance)
{
	if (value.kind == LOCATION_VALUE)
		return location_value(value.base, offset_add(value.offset, distance));
	return distance ? (struct location){ 0 } : value;
}

static struct location combine(const struct arm_flow *flow)
{
	struct location left = read_register(flow, flow->op.rn);
	struct location right = read_register(flow, flow->op.rm);
	bool adds = flow->op.action == ARM_ADD_REGISTER;

	if (location_is_value(right, BASE_ZERO))
		return displaced(left, adds ? right.offset : offset_subtract(0, right.offset));
	if (adds && location_is_value(left, BASE_ZERO))
		return displaced(right, left.offset);
	return (struct location){ 0 };
}

static struct location with_top(struct location value, int32_t top)
{
	if (!location_is_value(value, BASE_ZERO))
		return (struct location){ 0 };
	return location_value(BASE_ZERO,
			      (int32_t)((uint32_t)top << 16 | ((uint32_t)value.offset & 0xffff)));
}

static struct arm_slot *find_slot(struct arm_path *path, struct location address)
{
	for (struct arm_slot *slot = path->slots; slot < path->slots + path->slot_count; slot++)
		if (slot->address.base == address.base && slot->address.offset == address.offset)
			return slot;
	return NULL;
}

static struct location load(struct arm_path *path, struct location address)
{
	if (address.kind != LOCATION_VALUE || (address.base >= ARM_PC && address.base != BASE_CFA))
		return (struct location){ 0 };
	const struct arm_slot *slot = find_slot(path, address);

	if (slot)
		return slot->value;
	/* What lay below the stack pointer at the start is not in the snapshot. */
	if (address.base == ARM_SP && address.offset < 0)
		return (struct location){ 0 };
	return location_memory(address.base, address.offset);
}

static void store(struct arm_flow *flow, struct location address, unsigned number)
{
	struct arm_path *path = &flow->path;
	struct arm_slot *slot = find_slot(path, address);

	if (address.kind != LOCATION_VALUE)
		return;
	if (!slot && flow->op.rn == ARM_SP && bit(WORTH_REMEMBERING, number) &&
	    path->slot_count < ARM_FLOW_SLOTS)
		slot = &path->slots[path->slot_count++];
	if (slot)
		*slot = (struct arm_slot){ address, read_register(flow, number) };
}

static void transfer(struct arm_flow *flow)
{
	const struct arm_op *op = &flow->op;
	struct location base = read_register(flow, op->rn);
	int32_t distance = op->immediate + (op->descending ? 4 : 0);

	if (base.kind != LOCATION_VALUE)
		base = (struct location){ 0 };
	if (op->writeback)
		write_register(flow, op->rn, displaced(base, op->writeback));
	for (uint32_t left = op->registers; left; left &= left - 1) {
		unsigned number = (unsigned)__builtin_ctz(left);

		if (op->action == ARM_LOAD)
			write_register(flow, number, load(&flow->path, displaced(base, distance)));
		else
			store(flow, displaced(base, distance), number);
		distance += op->descending ? -4 : 4;
	}
}

static void go_to(struct arm_flow *flow, uint32_t position)
{
	flow->path.position = position;
	flow->path.it_state = 0;
	flow->path.assumed = ARM_ALWAYS;
	flow->running = first_visit(flow, position);
}

static void fork_to(struct arm_flow *flow, uint32_t position)
{
	go_to(flow, position);
	if (flow->running)
		set_aside(flow, true);
	flow->running = false;
}

/* A loop that moves the stack pointer comes round at a new depth each time. */
static bool has_looped_enough(struct arm_flow *flow)
{
	uint32_t position = flow->path.position;

	if (flow->op.target >= position || flow->op.condition == ARM_ALWAYS)
		return false;
	for (uint32_t round = 1; round <= MAX_LOOP_ROUNDS; round++)
		if (!seen_before(flow, position ^ round << 29, true))
			return false;
	return true;
}

static void branch(struct arm_flow *flow)
{
	if (has_looped_enough(flow))
		flow->running = false;
	else
		go_to(flow, flow->op.target);
}

/* A table of branches ends with them. Anything else is a jump into unrolled code. */
static void fork_to_branches(struct arm_flow *flow)
{
	for (uint32_t i = 0; i < MAX_SWITCH_CASES; i++) {
		uint32_t entry = flow->op.target + 4 * i;

		fork_to(flow, entry);
		if (arm_decode(flow->code, entry).action != ARM_BRANCH)
			return;
	}
}

/* From the "cmp index, #LAST" that guards nearly every table. */
static uint32_t guarded_case_count(struct view *code, uint32_t table, unsigned index)
{
	for (uint32_t back = 6; back <= MAX_GUARD_DISTANCE; back += 2) {
		uint32_t word = view_u32(code, table - back);

		if (bits(word, 15, 11) == 5 && bits(word, 10, 8) == index)
			return bits(word, 7, 0) + 1;
		if ((word & 0xff00ffff) == (0x0f00f1b0 | index))
			return bits(word, 23, 16) + 1;
	}
	return MAX_SWITCH_CASES;
}

static uint32_t case_position(const struct arm_flow *flow, uint32_t index)
{
	uint32_t table = flow->op.target, width = (uint32_t)flow->op.immediate;

	return table + 2 * view_integer(flow->code, table + index * width, width);
}

/* A table of offsets also ends at its first case. Should it be shorter, the stray paths come last.
 */
static void fork_to_cases(struct arm_flow *flow)
{
	uint32_t table = flow->op.target, width = (uint32_t)flow->op.immediate, count = 0;
	uint32_t end = table + width * guarded_case_count(flow->code, table, flow->op.rm);

	for (; table + count * width < end && case_position(flow, count) > table + count * width;
	     count++)
		end = MIN(end, case_position(flow, count));
	flow->running = false;
	while (count--)
		fork_to(flow, case_position(flow, count) | 1);
}

static void step_over_call(struct arm_flow *flow)
{
	return_from_call(&flow->path);
	flow->path.crossed_call = true;
	flow->path.just_returned = flow->op.condition == ARM_ALWAYS;
	flow->running = flow->waiting_count == 0 || !set_aside(flow, false);
}

static void make_syscall(struct arm_flow *flow)
{
	struct location number = flow->path.registers[ARM_R7];

	clobber(&flow->path, 1);
	if (location_is_value(number, BASE_ZERO) &&
	    (number.offset == SYSCALL_EXIT || number.offset == SYSCALL_EXIT_GROUP))
		flow->running = false;
}

static void run(struct arm_flow *flow)
{
	const struct arm_op *op = &flow->op;

	switch (op->action) {
	case ARM_ADD:
		write_register(flow, op->rd, displaced(read_register(flow, op->rn), op->immediate));
		break;
	case ARM_ADD_REGISTER:
	case ARM_SUBTRACT_REGISTER:
		write_register(flow, op->rd, combine(flow));
		break;
	case ARM_SET_TOP:
		write_register(flow, op->rd, with_top(read_register(flow, op->rd), op->immediate));
		break;
	case ARM_LITERAL:
		seen_before(flow, literal_key(op->target), true);
		write_register(
			flow, op->rd,
			location_value(BASE_ZERO, (int32_t)view_u32(flow->code, op->target)));
		break;
	case ARM_LOAD:
	case ARM_STORE:
		transfer(flow);
		break;
	case ARM_BRANCH:
		branch(flow);
		break;
	case ARM_CALL:
	case ARM_CALL_REGISTER:
		step_over_call(flow);
		break;
	case ARM_SWITCH:
		if (op->immediate == 4)
			fork_to_branches(flow);
		else
			fork_to_cases(flow);
		break;
	case ARM_IF_THEN:
		flow->path.it_state = (uint8_t)op->immediate;
		break;
	case ARM_SYSCALL:
		make_syscall(flow);
		break;
	default:
		break;
	}
	clobber(&flow->path, op->clobbers);
}

/*
 * Decides whether a conditional instruction runs on this path. Where that matters it does, and
 * another path skips it. Both remember the outcome, so "addeq sp; popeq" run together or not at
 * all.
 */
static bool runs_here(struct arm_flow *flow)
{
	struct arm_path *path = &flow->path;
	const struct arm_op *op = &flow->op;
	bool may_compare = op->action == ARM_OTHER && !op->clobbers;

	if (may_compare || (op->condition >= ARM_ALWAYS && op->action != ARM_IF_THEN))
		path->assumed = ARM_ALWAYS;
	if (op->condition == ARM_ALWAYS)
		return true;
	if (path->assumed != ARM_ALWAYS && op->condition >> 1 == path->assumed >> 1)
		return op->condition == path->assumed;

	bool moves_stack = op_writes(op, ARM_SP);

	if (!moves_stack && !op_leaves(op) && !op_is_call(op))
		return true;
	struct arm_path *skipping =
		first_visit(flow, path->position) ? set_aside(flow, true) : NULL;

	if (moves_stack && op->condition < ARM_ALWAYS) {
		path->assumed = op->condition;
		if (skipping)
			skipping->assumed = op->condition ^ 1;
	}
	return true;
}

/* Returns true if the instruction jumps to somewhere that cannot be followed. */
static bool finish_op(struct arm_flow *flow)
{
	struct arm_path *path = &flow->path;

	path->position += flow->op.size;
	path->it_state =
		path->it_state & 7 ? (path->it_state & 0xe0) | (path->it_state << 1 & 0x1f) : 0;
	if (!runs_here(flow))
		return false;
	flow->destination = (struct location){ 0 };
	run(flow);
	if (path->lr_from_call && op_writes(&flow->op, ARM_LR))
		path->lr_from_call = false;
	if (!op_writes(&flow->op, ARM_PC))
		return false;
	/* A linker's veneer computes its target in ip. */
	if (location_is_value(flow->destination, ARM_PC) && flow->op.rn == ARM_IP) {
		go_to(flow, (uint32_t)flow->destination.offset);
		return false;
	}
	flow->running = false;
	return true;
}

/* Signs that the path has run off the end of its function, after a call that never returns. */
static bool has_strayed(struct arm_flow *flow)
{
	const struct arm_path *path = &flow->path;

	if (flow->op.action == ARM_INVALID || (path->lr_from_call && op_pushes_lr(&flow->op)))
		return true;
	if (!path->just_returned)
		return false;
	/* A call leaves the flags undefined, and a small literal reads as a conditional "and". */
	if (!(path->position & 1) && flow->op.condition != ARM_ALWAYS)
		return true;
	return seen_before(flow, literal_key(path->position & ~1U), false) ||
	       (flow->op.action == ARM_OTHER && flow->op.size == 2 && !flow->op.clobbers &&
		seen_before(flow, literal_key(path->position + 1), false));
}

enum arm_event arm_flow_next(struct arm_flow *flow)
{
	if (flow->op_pending) {
		flow->op_pending = false;
		if (finish_op(flow))
			return ARM_FLOW_JUMP;
	}
	while (flow->steps_left && (flow->running || resume(flow))) {
		flow->steps_left--;
		flow->op = arm_decode(flow->code, flow->path.position);
		if (flow->path.it_state)
			flow->op.condition = flow->path.it_state >> 4;
		flow->running = !has_strayed(flow);
		flow->path.just_returned = false;
		if (flow->running) {
			flow->op_pending = true;
			return ARM_FLOW_STEP;
		}
	}
	return ARM_FLOW_END;
}

void arm_flow_forget(struct arm_flow *flow)
{
	memset(flow->landmarks, 0, sizeof(flow->landmarks));
	memset(flow->prologues, 0, sizeof(flow->prologues));
	memset(&flow->memo, 0, sizeof(flow->memo));
}

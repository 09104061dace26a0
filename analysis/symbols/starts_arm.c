/*
 * 32-bit ARM has no list of its functions. A hint is believed if the code there acts like the start
 * of one. Between two such, a new function begins wherever the last has ended for good. Only the
 * code around the offsets that are asked for is read, so a large file costs little on a board.
 */
#include "symbols/arm_hints.h"
#include "symbols/starts.h"
#include "unwind/arm_mode.h"
#include "unwind/arm_scan.h"
#include "unwind/image.h"

enum {
	MAX_SWITCH_CASES = 1024,
	NEAR_BRANCH_BYTES = 256,
	THUMB_NOP = 0xbf00,
	OLD_THUMB_NOP = 0x46c0,
};

#define WIDE_THUMB_NOP 0x8000f3af
#define ARM_NOP 0xe320f000

struct arm_starts {
	struct arm_hints hints;
	struct view code;
	struct pages pages;
	struct arm_flow flow;
};

enum verdict {
	IS_INSIDE, /* a function that has a frame, or it is no code */
	IS_UNCLEAR,
	IS_START,
};

/* One pass from a start that is believed to the next. */
struct sweep {
	struct arm_starts *starts;
	uint32_t low, high;
	uint8_t *is_data; /* by halfword */
	uint32_t position;
	uint32_t reach; /* the furthest place that the function's branches lead to */
	uint8_t conditional_count;
	bool has_pushed_lr;
};

struct arm_starts *arm_starts_new(const struct elf_file *program)
{
	struct arm_starts *starts = calloc(1, sizeof(*starts));

	if (!starts)
		return NULL;
	starts->code = file_view(program, &starts->pages, 1);
	arm_hints_gather(&starts->hints, program, &starts->code);
	return starts;
}

void arm_starts_free(struct arm_starts *starts)
{
	if (starts)
		arm_hints_free(&starts->hints);
	free(starts);
}

static uint32_t with_likelier_mode(struct arm_starts *starts, uint32_t offset)
{
	return offset | (arm_likeness(&starts->code, offset) <= 0);
}

/* At a function's start, the way out leaves sp as it is and leads to the address in lr. */
static enum verdict judge(struct arm_starts *starts, uint32_t position)
{
	int likeness = arm_likeness(&starts->code, position & ~1U);
	struct rule rule;

	if (arm_decode(&starts->code, position).action == ARM_INVALID ||
	    (position & 1 ? likeness >= ARM_SURE_LIKENESS : likeness <= 0))
		return IS_INSIDE;
	if (arm_scan_to_return(&starts->flow, &starts->code, position, true, &rule) <
	    ARM_FOUND_PROLOGUE)
		return IS_UNCLEAR;
	if (location_is_register(rule.cfa, ARM_SP) && location_is_register(rule.pc, ARM_LR))
		return IS_START;
	return IS_INSIDE;
}

/* The position of a hint that is believed, or 0. */
static uint32_t believe(struct arm_starts *starts, struct arm_hint hint)
{
	uint32_t position = hint.offset | hint.is_thumb;

	if (hint.kind == HINT_CERTAIN)
		return position;
	if (hint.kind == HINT_LISTED)
		return hint.is_thumb ? position : with_likelier_mode(starts, hint.offset);
	return judge(starts, position) == IS_START ? position : 0;
}

/* The strongest hint for that offset which is believed, from `index` on. */
static uint32_t believe_first(struct arm_starts *starts, size_t index)
{
	const struct arm_hint *hints = starts->hints.all.items;
	uint32_t position = 0, offset = hints[index].offset;

	if (index && hints[index - 1].offset == offset)
		return 0;
	for (; !position && index < starts->hints.all.count && hints[index].offset == offset;
	     index++)
		position = believe(starts, hints[index]);
	return position;
}

static void mark_data(struct sweep *sweep, uint32_t start, uint32_t size)
{
	for (uint32_t at = start; at - start < size; at += 2)
		if (at >= sweep->low && at < sweep->high)
			sweep->is_data[(at - sweep->low) / 2] = true;
}

static bool is_data(const struct sweep *sweep, uint32_t position)
{
	return position < sweep->high && sweep->is_data[(position - sweep->low) / 2];
}

static void lead_to(struct sweep *sweep, uint32_t target)
{
	if (target < sweep->high)
		sweep->reach = MAX(sweep->reach, target);
}

/* A table of offsets ends at its first case. */
static void follow_table(struct sweep *sweep, const struct arm_op *op)
{
	uint32_t width = (uint32_t)op->immediate, end = op->target + width * MAX_SWITCH_CASES, at;

	for (at = op->target; at < end; at += width) {
		uint32_t target = op->target + 2 * view_integer(&sweep->starts->code, at, width);

		if (target <= at || target >= sweep->high)
			break;
		end = MIN(end, target);
		lead_to(sweep, target | 1);
	}
	mark_data(sweep, op->target, at - op->target);
}

static void follow_branches(struct sweep *sweep, uint32_t table)
{
	for (uint32_t at = table; at < sweep->high; at += 4) {
		struct arm_op op = arm_decode(&sweep->starts->code, at);

		if (op.action != ARM_BRANCH)
			break;
		lead_to(sweep, op.target);
	}
}

/* The loads of vldr and ldrd, whose targets the unwinder's decoder has no use for. */
static void mark_wide_literal(struct sweep *sweep, uint32_t position)
{
	bool is_thumb = position & 1;
	uint32_t word = view_u32(&sweep->starts->code, position & ~1U);
	uint32_t base = is_thumb ? (position + 3) & ~3U : position + 8;

	if (is_thumb)
		word = rotate_right(word, 16);
	if ((word & 0x0fbf0e00) == 0x0d9f0a00)
		mark_data(sweep, base + 4 * bits(word, 7, 0), bit(word, 8) ? 8 : 4);
	else if (is_thumb && word >> 16 == 0xe9df)
		mark_data(sweep, base + 4 * bits(word, 7, 0), 8);
}

/* Whether the code after it is reached only by a branch, if at all. */
static bool take_instruction(struct sweep *sweep, const struct arm_op *op)
{
	bool is_always = op->condition == ARM_ALWAYS && !sweep->conditional_count;
	/* Else it may be a tail call. */
	bool is_near = op->size == 2 || op->target - sweep->position < NEAR_BRANCH_BYTES;

	sweep->conditional_count -= sweep->conditional_count > 0;
	if (op->action == ARM_IF_THEN)
		sweep->conditional_count = (uint8_t)(4 - __builtin_ctz((unsigned)op->immediate));
	else if (op->action == ARM_LITERAL)
		mark_data(sweep, op->target, 4);
	else if (op->action == ARM_BRANCH && (!is_always || is_near || sweep->has_pushed_lr))
		lead_to(sweep, op->target);
	else if (op->action == ARM_SWITCH && op->immediate == 4)
		follow_branches(sweep, op->target);
	else if (op->action == ARM_SWITCH)
		follow_table(sweep, op);
	else if (op->size == 4)
		mark_wide_literal(sweep, sweep->position);
	sweep->has_pushed_lr |= op_pushes_lr(op);
	sweep->position += op->size;
	return is_always &&
	       (op_leaves(op) || (op_is_call(op) && is_data(sweep, sweep->position + 2)));
}

static void skip_filling(struct sweep *sweep)
{
	struct view *code = &sweep->starts->code;

	while (sweep->position < sweep->high) {
		uint32_t offset = sweep->position & ~1U, half = view_u16(code, offset);
		uint32_t word = view_u32(code, offset);

		if (word == WIDE_THUMB_NOP || word == ARM_NOP || !word)
			sweep->position += 4;
		else if (is_data(sweep, offset) ||
			 (sweep->position & 1 &&
			  (!half || half == THUMB_NOP || half == OLD_THUMB_NOP)))
			sweep->position += 2;
		else
			return;
	}
}

static bool is_called(const struct arm_hints *hints, uint32_t offset)
{
	for (size_t i = arm_hints_count_until(hints, offset);
	     i && hints->all.items[i - 1].offset == offset; i--)
		if (hints->all.items[i - 1].kind == HINT_CALL)
			return true;
	return false;
}

/* After an exit that nothing leads past, only a table of labels or an exception can bring it here.
 */
static bool begins_function(struct sweep *sweep)
{
	uint32_t offset = sweep->position & ~1U;
	int likeness = arm_likeness(&sweep->starts->code, offset);
	uint32_t position = sweep->position;

	if (likeness >= ARM_SURE_LIKENESS || likeness <= -ARM_SURE_LIKENESS)
		position = offset | (likeness < 0);

	enum verdict verdict = judge(sweep->starts, position);

	if (verdict == IS_INSIDE ||
	    (verdict == IS_UNCLEAR && !is_called(&sweep->starts->hints, offset)))
		return false;
	sweep->position = position;
	return true;
}

/* Moves to the start of the next function, or to the end. */
static void pass_function(struct sweep *sweep)
{
	bool has_ended = false;

	sweep->reach = 0;
	sweep->has_pushed_lr = false;
	while (sweep->position < sweep->high) {
		struct arm_op op = arm_decode(&sweep->starts->code, sweep->position);
		bool is_free = sweep->position > sweep->reach;
		bool pushes_again = sweep->has_pushed_lr && op_pushes_lr(&op);

		if (is_free && (has_ended || pushes_again) && begins_function(sweep))
			return;
		has_ended = take_instruction(sweep, &op);
		if (has_ended || is_data(sweep, sweep->position))
			skip_filling(sweep);
	}
}

static void add_functions(struct sweep *sweep, struct found_functions *found)
{
	for (uint32_t start = sweep->low; start < sweep->high;) {
		bool is_thumb = sweep->position & 1;

		pass_function(sweep);

		uint32_t end = MIN(sweep->position & ~1U, sweep->high);

		if (!vec_push(&found->all, (struct found_function){ start, end, is_thumb }))
			return;
		start = end;
	}
}

void arm_starts_explore(struct arm_starts *starts, uint64_t offset, uint64_t low, uint64_t high,
			struct found_functions *found)
{
	const GElf_Phdr *part = arm_hints_code_at(&starts->hints, offset);
	const struct arm_hint *hints = starts->hints.all.items;
	size_t count = arm_hints_count_until(&starts->hints, offset);
	uint32_t first = 0, next = 0;

	if (!part)
		return;
	low = MAX(low, part->p_offset) & ~1ULL;
	high = MIN(high, part->p_offset + part->p_filesz);
	for (size_t i = count; !first && i && hints[i - 1].offset >= low; i--)
		first = believe_first(starts, i - 1);
	for (size_t i = count; !next && i < starts->hints.all.count && hints[i].offset < high; i++)
		next = believe_first(starts, i);

	struct sweep sweep = { .starts = starts,
			       .low = (first ?: (uint32_t)low) & ~1U,
			       .high = (next ?: (uint32_t)high + 1) & ~1U,
			       .position = first };
	CLEANUP(freep) uint8_t *is_data = calloc((sweep.high - sweep.low) / 2 + 1, 1);

	if (!is_data)
		return;
	sweep.is_data = is_data;
	if (!first) {
		sweep.position = sweep.low | 1;
		skip_filling(&sweep);
		sweep.position = with_likelier_mode(starts, sweep.position & ~1U);
		if (sweep.position > offset + 1)
			return;
		sweep.low = sweep.position & ~1U;
	}
	add_functions(&sweep, found);
}

#include "unwind/arm_skim.h"

enum {
	MAX_STEPS = 2048,
	MAX_STEPS_AFTER_CALL = 192,
	MAX_PATHS = 64,
	SEEN_BITS = 9,
	MARK_DISTANCE = 64,
	/* An epilogue may begin by preparing a register. */
	LEAD_IN_BYTES = 12,
};

struct skim {
	const struct skim_memo *memo;
	struct view *code;
	struct skim_result *result;
	unsigned steps_left;
	bool has_seen_call, minds_lr;

	/* Paths that have crossed no call are taken first. */
	unsigned branch_count, first_call, call_count;
	uint32_t branches[MAX_PATHS], calls[MAX_PATHS];
	uint16_t seen[1 << SEEN_BITS]; /* a collision only costs steps */
};

static size_t memo_index(const struct view *code, uint32_t position)
{
	return (position ^ (uint32_t)code->serial << 22) * 0x9e3779b1 >> (32 - SKIM_MEMO_BITS);
}

void skim_memo_add(struct skim_memo *memo, const struct view *code,
		   const struct skim_result *result, const struct rule *rule, bool crossed_call)
{
	for (unsigned i = 0; i < result->mark_count; i++)
		memo->entries[memo_index(code, result->marks[i])] =
			(struct skim_memo_entry){ (uint32_t)code->serial, result->marks[i], *rule,
						  crossed_call };
}

/* True if the memo has the place. */
static bool pass_mark(struct skim *skim, uint32_t position)
{
	const struct skim_memo_entry *entry =
		&skim->memo->entries[memo_index(skim->code, position)];
	struct skim_result *result = skim->result;

	if (entry->position == position && entry->serial == (uint32_t)skim->code->serial) {
		result->end = SKIM_KNOWN;
		result->known = entry;
		return true;
	}
	if (!result->crossed_call && result->mark_count < SKIM_MAX_MARKS)
		result->marks[result->mark_count++] = position;
	return false;
}

static void add_branch(struct skim *skim, uint32_t target)
{
	uint16_t *seen = &skim->seen[target / 2 % ARRAY_SIZE(skim->seen)];
	uint16_t tag = (uint16_t)(target >> SEEN_BITS | 1);

	if (*seen == tag)
		return;
	if (skim->branch_count == MAX_PATHS) {
		skim->result->may_go_further = true;
		return;
	}
	*seen = tag;
	skim->branches[skim->branch_count++] = target;
}

/* The size of an instruction that surely touches neither sp nor pc, or 0. */
static inline unsigned plain_thumb_size(uint32_t word)
{
	uint32_t first = word & 0xffff, second = word >> 16;

	if (first < 0x4400)
		return first ? 2 : 0;
	if (first < 0x4700)
		return (first & 0x85) == 0x85 || (first & 0x78) == 0x68 ? 0 : 2;
	if (first < 0xe800)
		return (first >= 0x4800 && first < 0xa800) || first >> 8 == 0xb2 ||
				       first >> 12 == 0xc
			       ? 2
			       : 0;
	if ((first & 0xef00) == 0xef00) /* NEON arithmetic */
		return first == 0xffff ? 0 : 4;
	if (first == 0xf8dd || first == 0xf8cd || first == 0xe9dd ||
	    first == 0xe9cd) /* at sp + N */
		return second < 0xd000 || second >> 12 == ARM_LR ? 4 : 0;
	if (first >> 11 == 0x1e && second & 0x8000)
		return 0;
	return (first & 0xf) == ARM_SP || (second & 0xd000) == 0xd000 || (second & 0x0f00) == 0x0d00
		       ? 0
		       : 4;
}

static inline unsigned plain_arm_size(uint32_t word)
{
	bool is_at_sp_plus_n = (word & 0x0f2f0000) == 0x050d0000;

	if (word >> 25 == 0x79) /* NEON arithmetic */
		return 4;
	if (!word || (word & 0xd000) == 0xd000 || (word & 0x0c000000) == 0x08000000 ||
	    (word & 0x0f000000) == 0x0f000000 || (word & 0xf) == ARM_SP)
		return 0;
	return bits(word, 19, 16) != ARM_SP || is_at_sp_plus_n ? 4 : 0;
}

enum verdict {
	GO_ON,
	END_PATH,
	END_SKIM,
};

static enum verdict take_call(struct skim *skim, uint32_t next)
{
	if (!skim->has_seen_call)
		skim->steps_left = MIN(skim->steps_left, MAX_STEPS_AFTER_CALL);
	skim->has_seen_call = true;
	if (skim->call_count < MAX_PATHS)
		skim->calls[skim->call_count++] = next;
	else
		skim->result->may_go_further = true;
	return END_PATH;
}

/* The first case stands for all. */
static enum verdict take_switch(struct skim *skim, const struct arm_op *op, bool is_always)
{
	size_t width = (size_t)op->immediate;

	if (width == 4)
		add_branch(skim, op->target);
	else
		add_branch(skim,
			   (op->target + 2 * view_integer(skim->code, op->target, width)) | 1);
	return is_always ? END_PATH : GO_ON;
}

static enum verdict take(struct skim *skim, const struct arm_op *op, uint32_t next, bool is_always)
{
	struct skim_result *result = skim->result;
	bool lowers_sp = op->writeback < 0 ||
			 (op->action == ARM_ADD && op->rn == ARM_SP && op->immediate < 0);

	if (skim->minds_lr && !op_is_call(op) && op_writes(op, ARM_LR)) {
		result->end = SKIM_UNCLEAR;
		return END_SKIM;
	}
	if (op->action == ARM_BRANCH) {
		add_branch(skim, op->target);
		return is_always ? END_PATH : GO_ON;
	}
	if (op_is_call(op))
		return take_call(skim, next);
	if (op->action == ARM_SWITCH)
		return take_switch(skim, op, is_always);
	if (op->action == ARM_ADD && op->rn == ARM_SP)
		result->copies_of_sp |= (uint16_t)(1U << op->rd);

	bool moves_sp = op_writes(op, ARM_SP), jumps = op_writes(op, ARM_PC);

	if (moves_sp && !lowers_sp && op->action != ARM_INVALID) {
		result->end = SKIM_EPILOGUE;
		return END_SKIM;
	}
	if (moves_sp || op->action == ARM_INVALID || op->action == ARM_SYSCALL ||
	    (jumps && (op->rn == ARM_LR || (op->action == ARM_LOAD && op->rn == ARM_IP)))) {
		/* After a call that never returns comes anything. */
		if (result->crossed_call && (op->action == ARM_INVALID || op_pushes_lr(op)))
			return END_PATH;
		result->end = SKIM_UNCLEAR;
		return END_SKIM;
	}
	result->may_go_further |= jumps;
	return jumps && is_always ? END_PATH : GO_ON;
}

/* Where it ends the skim, `result->position` is a little before that, and outside an IT block. */
static enum verdict follow_path(struct skim *skim, uint32_t position)
{
	uint32_t lead_in = position, later_lead_in = position, conditional_count = 0;
	bool is_mark = true;

	for (; skim->steps_left; skim->steps_left--) {
		if (!conditional_count && position - later_lead_in >= LEAD_IN_BYTES) {
			lead_in = later_lead_in;
			later_lead_in = position;
		}
		if (is_mark && !conditional_count && pass_mark(skim, position))
			return END_SKIM;

		uint32_t word = view_u32(skim->code, position & ~1U);
		unsigned size = position & 1 ? plain_thumb_size(word) : plain_arm_size(word);
		bool is_conditional = conditional_count;

		conditional_count -= is_conditional;
		if (!size || skim->minds_lr) {
			struct arm_op op = arm_decode(skim->code, position);
			enum verdict verdict = take(skim, &op, position + op.size,
						    op.condition == ARM_ALWAYS && !is_conditional);

			skim->result->position = lead_in;
			if (verdict != GO_ON)
				return verdict;
			if (op.action == ARM_IF_THEN)
				conditional_count =
					4 - (uint32_t)__builtin_ctz((unsigned)op.immediate);
			size = op.size;
			/* An epilogue has no branch in it, and its reader would take this one. */
			if (op.action == ARM_BRANCH && !conditional_count)
				lead_in = later_lead_in = position + size;
		}
		position += size;
		is_mark = position % MARK_DISTANCE < size;
	}
	return END_PATH;
}

void arm_skim(const struct skim_memo *memo, struct view *code, uint32_t position, bool minds_lr,
	      struct skim_result *result)
{
	struct skim skim = { .memo = memo,
			     .code = code,
			     .result = result,
			     .steps_left = MAX_STEPS,
			     .minds_lr = minds_lr };

	*result = (struct skim_result){ .end = SKIM_NO_EXIT, .has_minded_lr = minds_lr };
	while (follow_path(&skim, position) != END_SKIM) {
		if (!skim.steps_left ||
		    (!skim.branch_count && skim.first_call == skim.call_count)) {
			result->crossed_call = skim.has_seen_call;
			result->may_go_further |= !skim.steps_left;
			return;
		}
		skim.steps_left--;
		result->crossed_call |= !skim.branch_count;
		position = skim.branch_count ? skim.branches[--skim.branch_count]
					     : skim.calls[skim.first_call++];
	}
}

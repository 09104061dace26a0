/*
 * The top four bits of an ARM instruction are its condition. That is nearly always "always", or it
 * follows an instruction that sets the flags, or it tests the same flags as its neighbour. Thumb
 * code that is read as ARM words has none of this order.
 */
#include "unwind/arm_mode.h"

#include "unwind/arm_decode.h"

enum {
	WORDS_AHEAD = 8,
	WORDS_BEHIND = 6,
	FLAGS_DISTANCE = 4,
};

static bool sets_flags(uint32_t word)
{
	bool moves_float_flags = word == 0xeef1fa10;

	return moves_float_flags ||
	       (word >> 28 == ARM_ALWAYS && !bits(word, 27, 26) && bit(word, 20));
}

static int condition_likeness(struct view *code, uint32_t offset)
{
	uint32_t word = view_u32(code, offset);

	if (word >> 28 >= ARM_ALWAYS)
		return word >> 28 == ARM_ALWAYS ? 2 : 0;
	for (uint32_t i = 1; i <= FLAGS_DISTANCE; i++)
		if (sets_flags(view_u32(code, offset - 4 * i)))
			return 1;
	return view_u32(code, offset - 4) >> 29 == word >> 29 ? 1 : -2;
}

static bool is_impossible(struct view *code, const struct arm_op *op)
{
	uint8_t byte;

	if (op->action == ARM_BRANCH || op->action == ARM_CALL)
		return !view_read(code, op->target, &byte, 1);
	return op->action == ARM_INVALID;
}

static bool ends_block(const struct arm_op *op)
{
	return op->condition == ARM_ALWAYS && op_leaves(op);
}

int arm_likeness(struct view *code, uint32_t offset)
{
	bool after_call = false;
	int score = 0;

	if (offset % 4)
		return -ARM_SURE_LIKENESS;
	for (uint32_t at = offset; at != offset + 4 * WORDS_AHEAD; at += 4) {
		struct arm_op op = arm_decode(code, at);

		/* Execution would run into it, unless a call on the way never returns. */
		if (is_impossible(code, &op) && !after_call)
			return at == offset ? -ARM_SURE_LIKENESS : -1;
		score += condition_likeness(code, at);
		after_call |= op_is_call(&op);
		if (ends_block(&op) || is_impossible(code, &op))
			break;
	}
	for (uint32_t at = offset - 4; at != offset - 4 * (WORDS_BEHIND + 1); at -= 4) {
		struct arm_op op = arm_decode(code, at);

		/* What lies further back may be a literal pool or another function. */
		if (is_impossible(code, &op))
			return score - 1;
		if (ends_block(&op))
			break;
		score += MAX(condition_likeness(code, at), -1);
	}
	return score;
}

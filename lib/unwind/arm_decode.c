/* The ARM instruction set, and the encodings that Thumb shares with it. */
#include "unwind/arm_decode.h"

enum {
	OPCODE_SUB = 2,
	OPCODE_ADD = 4,
	OPCODE_MOV = 13,
	OPCODE_MVN = 15,
};

/* Applies the U bit. */
static uint32_t directed(uint32_t word, uint32_t distance)
{
	return bit(word, 23) ? distance : -distance;
}

void arm_decode_coprocessor(uint32_t word, struct arm_op *op)
{
	bool floating = bits(word, 11, 9) == 5, system = bits(word, 11, 9) == 7;
	bool load = bit(word, 20);
	unsigned rt = bits(word, 15, 12), rn = bits(word, 19, 16);

	if (bits(word, 27, 21) == 0x62 && (floating || system)) { /* mcrr, mrrc */
		if (load)
			op->clobbers = (uint16_t)(1U << rt | 1U << rn);
	} else if (bits(word, 27, 24) == 0xe && bit(word, 4) && (floating || system)) {
		if (load && rt != ARM_PC) /* mrc; "pc" stands for the flags */
			op_clobber(op, rt);
	} else if (!floating) {
		op->action = ARM_INVALID;
	} else if (!bit(word, 25) && bit(word, 21)) { /* vpush, vpop, vldm and vstm */
		op_add(op, rn, rn, directed(word, bits(word, 7, 0) * 4));
		if (bit(word, 24) == bit(word, 23) || rn == ARM_PC)
			op->action = ARM_INVALID;
	}
}

void arm_decode_multiple(uint32_t word, struct arm_op *op)
{
	uint32_t registers = bits(word, 15, 0), size = 4 * (uint32_t)__builtin_popcount(registers);
	bool before = bit(word, 24), up = bit(word, 23);
	uint32_t first = (up ? 0 : -size) + (before == up ? 4 : 0);

	op_transfer(op, bit(word, 20), bits(word, 19, 16), registers, first,
		    bit(word, 21) ? directed(word, size) : 0);
	if (!registers || bit(word, 22) || op->rn == ARM_PC ||
	    (op->writeback && op->rn == ARM_SP && bit(word, ARM_SP)))
		op->action = ARM_INVALID;
}

void arm_decode_vector_transfer(uint32_t word, struct arm_op *op)
{
	if (bits(word, 3, 0) != ARM_PC)
		op_clobber(op, bits(word, 19, 16));
}

static void decode_data_processing(uint32_t word, uint32_t offset, struct arm_op *op)
{
	unsigned opcode = bits(word, 24, 21), rn = bits(word, 19, 16), rd = bits(word, 15, 12);
	uint32_t value = rotate_right(bits(word, 7, 0), 2 * bits(word, 11, 8));
	bool immediate = bit(word, 25), plain_register = !immediate && !bits(word, 11, 4);

	if (opcode >> 2 == 2) { /* tst, teq, cmp, cmn */
		if (rd)
			op->action = ARM_INVALID;
	} else if (((opcode == OPCODE_MOV || opcode == OPCODE_MVN) && rn) ||
		   (rd == ARM_PC && bit(word, 20))) {
		op->action = ARM_INVALID;
	} else if (opcode == OPCODE_ADD && rd == ARM_PC && rn == ARM_PC && !immediate) {
		op_target(op, ARM_SWITCH, offset + 8);
		op->immediate = 4;
	} else if (immediate && (opcode == OPCODE_ADD || opcode == OPCODE_SUB)) {
		op_add(op, rd, rn, opcode == OPCODE_ADD ? value : -value);
	} else if (immediate && (opcode == OPCODE_MOV || opcode == OPCODE_MVN)) {
		op_add(op, rd, BASE_ZERO, opcode == OPCODE_MOV ? value : ~value);
	} else if (plain_register && opcode == OPCODE_MOV) {
		op_add(op, rd, bits(word, 3, 0), 0);
	} else if (plain_register && (opcode == OPCODE_ADD || opcode == OPCODE_SUB)) {
		op_combine(op, opcode == OPCODE_ADD ? ARM_ADD_REGISTER : ARM_SUBTRACT_REGISTER, rd,
			   rn, bits(word, 3, 0));
	} else {
		op_clobber(op, rd);
	}
}

/* What takes the encodings of comparisons that would set no flags. */
static void decode_miscellaneous(uint32_t word, struct arm_op *op)
{
	unsigned rd = bits(word, 15, 12);
	uint32_t half = bits(word, 19, 16) << 12 | bits(word, 11, 0);

	if (bits(word, 27, 20) == 0x30) {
		op_add(op, rd, BASE_ZERO, half);
	} else if (bits(word, 27, 20) == 0x34) {
		op_set_top(op, rd, half);
	} else if (bits(word, 27, 4) == 0x12fff1) { /* bx */
		op_add(op, ARM_PC, bits(word, 3, 0), 0);
	} else if (bits(word, 27, 4) == 0x12fff3) {
		op->action = ARM_CALL_REGISTER;
	} else if (!bit(word, 25) && bit(word, 7)) { /* halfword multiplies */
		op_clobber(op, bits(word, 19, 16));
		if (bits(word, 22, 21) == 2)
			op_clobber(op, rd);
	} else if (!bit(word, 25) && rd != ARM_PC && bits(word, 6, 4) != 7) { /* clz, mrs, qadd */
		op_clobber(op, rd);
	} else if (rd != ARM_PC || !bit(word, 21)) { /* all but msr and hints */
		op->action = ARM_INVALID;
	}
}

/* A load or store of one or two registers. `distance` is NULL when it is in a register. */
static void decode_transfer(uint32_t word, bool load, uint32_t registers, bool whole_words,
			    const uint32_t *distance, struct arm_op *op)
{
	bool before = bit(word, 24), writes_back = !before || bit(word, 21);
	unsigned rn = bits(word, 19, 16);

	if ((!before && bit(word, 21)) || (writes_back && rn == ARM_PC)) {
		op->action = ARM_INVALID;
		return;
	}
	if (distance && whole_words && rn != ARM_PC) {
		op_transfer(op, load, rn, registers, before ? directed(word, *distance) : 0,
			    writes_back ? directed(word, *distance) : 0);
		return;
	}
	if (load)
		op->clobbers = (uint16_t)registers;
	if (writes_back)
		op_clobber(op, rn);
}

static void decode_word_or_byte(uint32_t word, uint32_t offset, struct arm_op *op)
{
	uint32_t distance = bits(word, 11, 0);

	if ((word & 0x0f7f0000) == 0x051f0000)
		op_literal(op, bits(word, 15, 12), offset + 8 + directed(word, distance));
	else
		decode_transfer(word, bit(word, 20), 1U << bits(word, 15, 12), !bit(word, 22),
				bit(word, 25) ? NULL : &distance, op);
}

static void decode_multiply_or_extra_transfer(uint32_t word, struct arm_op *op)
{
	unsigned rt = bits(word, 15, 12);
	uint32_t distance = bits(word, 11, 8) << 4 | bits(word, 3, 0);
	bool pair = !bit(word, 20) && bit(word, 6);

	if (bits(word, 6, 5)) {
		decode_transfer(word, pair ? !bit(word, 5) : bit(word, 20), (pair ? 3U : 1U) << rt,
				pair, bit(word, 22) ? &distance : NULL, op);
		if (pair && rt % 2)
			op->action = ARM_INVALID;
	} else if (bit(word, 24)) { /* exclusive transfers */
		op->clobbers = (uint16_t)((bits(word, 23, 20) == 0xb ? 3U : 1U) << rt);
	} else {
		op_clobber(op, bits(word, 19, 16));
		if (bit(word, 23) || bits(word, 23, 21) == 2)
			op_clobber(op, rt);
	}
	if (op_writes(op, ARM_PC))
		op->action = ARM_INVALID;
}

static void decode_media(uint32_t word, struct arm_op *op)
{
	bool multiplies = bits(word, 24, 23) == 2 || bits(word, 24, 20) == 0x18;

	op_clobber(op, multiplies ? bits(word, 19, 16) : bits(word, 15, 12));
	if (bits(word, 24, 20) == 0x14) /* smlald, smlsld */
		op_clobber(op, bits(word, 15, 12));
	if (op_writes(op, ARM_PC) || (bits(word, 24, 20) == 0x1f && bits(word, 7, 5) == 7))
		op->action = ARM_INVALID;
}

static uint32_t branch_target(uint32_t word, uint32_t offset)
{
	return offset + 8 + sign_extend(bits(word, 23, 0), 24) * 4;
}

static void decode_unconditional(uint32_t word, uint32_t offset, struct arm_op *op)
{
	bool preload_or_barrier = (word & 0xfc30f000) == 0xf410f000 || word >> 8 == 0xf57ff0;

	if (bits(word, 27, 25) == 5)
		op_target(op, ARM_CALL, branch_target(word, offset) + 2 * bit(word, 24) + 1);
	else if ((word & 0x0f100000) == 0x04000000)
		arm_decode_vector_transfer(word, op);
	else if (bits(word, 27, 25) != 1 && !preload_or_barrier)
		op->action = ARM_INVALID;
}

static void decode_conditional(uint32_t word, uint32_t offset, struct arm_op *op)
{
	unsigned group = bits(word, 27, 25);

	op->condition = (uint8_t)(word >> 28);
	if (group == 0 && bit(word, 7) && bit(word, 4))
		decode_multiply_or_extra_transfer(word, op);
	else if (group <= 1 && bits(word, 24, 23) == 2 && !bit(word, 20))
		decode_miscellaneous(word, op);
	else if (group <= 1)
		decode_data_processing(word, offset, op);
	else if (group == 3 && bit(word, 4))
		decode_media(word, op);
	else if (group <= 3)
		decode_word_or_byte(word, offset, op);
	else if (group == 4)
		arm_decode_multiple(word, op);
	else if (group == 5)
		op_target(op, bit(word, 24) ? ARM_CALL : ARM_BRANCH, branch_target(word, offset));
	else if (bits(word, 27, 24) == 0xf) /* the EABI's only system call is "svc 0" */
		op->action = bits(word, 23, 0) ? ARM_INVALID : ARM_SYSCALL;
	else
		arm_decode_coprocessor(word, op);
}

struct arm_op arm_decode(struct view *code, uint32_t position)
{
	struct arm_op op = { .action = ARM_OTHER, .size = 4, .condition = ARM_ALWAYS };

	if (position & 1) {
		thumb_decode(code, position - 1, &op);
		return op;
	}
	uint32_t word = view_u32(code, position);

	/* Zero is an instruction, but far more often padding, a literal or the end of the file. */
	if (!word || position % 4)
		op.action = ARM_INVALID;
	else if (word >> 28 == 0xf)
		decode_unconditional(word, position, &op);
	else
		decode_conditional(word, position, &op);
	return op;
}

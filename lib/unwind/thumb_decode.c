/* The Thumb-2 instruction set. A 32-bit instruction is handled with its first halfword on top. */
#include "unwind/arm_decode.h"

enum {
	OPCODE_ORR = 2, /* mov, when rn is pc */
	OPCODE_ORN = 3, /* mvn, when rn is pc */
	OPCODE_ADD = 8,
	OPCODE_SUB = 13,
};

static uint32_t literal_base(uint32_t offset)
{
	return (offset + 4) & ~3U;
}

static void branch(struct arm_op *op, unsigned condition, uint32_t offset, uint32_t distance)
{
	op_target(op, ARM_BRANCH, (offset + 4 + distance) | 1);
	op->condition = (uint8_t)condition;
}

/* adr counts from the aligned pc. */
static void address_of(struct arm_op *op, unsigned rd, uint32_t offset, uint32_t distance)
{
	op_add(op, rd, ARM_PC, distance - offset % 4);
}

static void decode_high_registers(uint32_t half, uint32_t offset, struct arm_op *op)
{
	unsigned rd = bits(half, 7, 7) << 3 | bits(half, 2, 0), rm = bits(half, 6, 3);

	switch (bits(half, 9, 8)) {
	case 0:
		op_combine(op, ARM_ADD_REGISTER, rd, rd, rm);
		break;
	case 1: /* cmp */
		break;
	case 2: /* Unlike bx, "mov pc" stays in Thumb state whatever bit 0 says. */
		op_add(op, rd, rm, 0);
		if (rd == ARM_PC && rm != ARM_LR)
			*op = (struct arm_op){ ARM_OTHER, 2, ARM_ALWAYS, .clobbers = 1 << ARM_PC };
		break;
	default:
		if (bits(half, 2, 0))
			op->action = ARM_INVALID;
		else if (bit(half, 7))
			op->action = ARM_CALL_REGISTER;
		else if (rm == ARM_PC)
			op_target(op, ARM_BRANCH, literal_base(offset));
		else
			op_add(op, ARM_PC, rm, 0);
	}
}

static void decode_push_or_pop(uint32_t half, struct arm_op *op)
{
	bool pop = bit(half, 11);
	uint32_t registers = bits(half, 7, 0) | bits(half, 8, 8) << (pop ? ARM_PC : ARM_LR);

	/* The same as "ldmia sp!" and "stmdb sp!". */
	arm_decode_multiple((pop ? 0xe8bd0000 : 0xe92d0000) | registers, op);
}

static void decode_miscellaneous(uint32_t half, uint32_t offset, struct arm_op *op)
{
	unsigned group = bits(half, 11, 8);

	if (group == 0) {
		op_add(op, ARM_SP, ARM_SP, (bit(half, 7) ? -4U : 4U) * bits(half, 6, 0));
	} else if ((group & 5) == 1) {
		branch(op, ARM_SOMETIMES, offset, bits(half, 9, 9) << 6 | bits(half, 7, 3) << 1);
	} else if ((group & 6) == 4) {
		decode_push_or_pop(half, op);
	} else if (group == 2 || group == 10) { /* extensions and byte reversals */
		op_clobber(op, bits(half, 2, 0));
	} else if (group != 15) {
		op->action = ARM_INVALID;
	} else if (bits(half, 3, 0)) {
		op->action = bits(half, 7, 4) == 15 ? ARM_INVALID : ARM_IF_THEN;
		op->immediate = (int32_t)bits(half, 7, 0);
	}
}

static void decode_arithmetic(uint32_t half, struct arm_op *op)
{
	unsigned low = bits(half, 2, 0), high = bits(half, 10, 8);
	uint32_t byte = bits(half, 7, 0), small = bits(half, 8, 6);

	if (half >> 10 == 7)
		op_add(op, low, bits(half, 5, 3), bit(half, 9) ? -small : small);
	else if (half >> 13 == 0)
		op_clobber(op, low);
	else if (half >> 11 == 4)
		op_add(op, high, BASE_ZERO, byte);
	else if (half >> 11 != 5) /* all but cmp */
		op_add(op, high, high, bit(half, 11) ? -byte : byte);
}

static void decode_narrow(uint32_t half, uint32_t offset, struct arm_op *op)
{
	unsigned low = bits(half, 2, 0), high = bits(half, 10, 8), opcode = bits(half, 9, 6);
	uint32_t byte = bits(half, 7, 0);
	bool load = bit(half, 11);

	switch (half >> 12) {
	case 0x0 ... 0x3:
		decode_arithmetic(half, op);
		break;
	case 0x4:
		if (load)
			op_literal(op, high, literal_base(offset) + 4 * byte);
		else if (bit(half, 10))
			decode_high_registers(half, offset, op);
		else if (opcode != 8 && opcode != 10 && opcode != 11) /* tst, cmp, cmn */
			op_clobber(op, low);
		break;
	case 0x5 ... 0x8:
		if (load || half >> 9 == 0x2b) /* ldrsb lies among the stores */
			op_clobber(op, low);
		break;
	case 0x9:
		op_transfer(op, load, ARM_SP, 1U << high, 4 * byte, 0);
		break;
	case 0xa:
		if (bit(half, 11))
			op_add(op, high, ARM_SP, 4 * byte);
		else
			address_of(op, high, offset, 4 * byte);
		break;
	case 0xb:
		decode_miscellaneous(half, offset, op);
		break;
	case 0xc:
		op->clobbers = (uint16_t)(1U << high | (load ? byte : 0));
		break;
	case 0xd:
		if (bits(half, 11, 8) < ARM_ALWAYS)
			branch(op, bits(half, 11, 8), offset, sign_extend(byte, 8) * 2);
		else
			op->action = half == 0xdf00 ? ARM_SYSCALL : ARM_INVALID;
		break;
	default:
		branch(op, ARM_ALWAYS, offset, sign_extend(bits(half, 10, 0), 11) * 2);
	}
}

static void decode_pair_or_exclusive(uint32_t word, uint32_t offset, struct arm_op *op)
{
	unsigned rn = bits(word, 19, 16), rt = bits(word, 15, 12), rt2 = bits(word, 11, 8);
	uint32_t distance = (bit(word, 23) ? 4U : -4U) * bits(word, 7, 0);

	if (bit(word, 24) || bit(word, 21)) {
		op_transfer(op, bit(word, 20), rn, 1U << rt | 1U << rt2,
			    bit(word, 24) ? distance : 0, bit(word, 21) ? distance : 0);
		op->descending = rt > rt2;
		if (rt == ARM_PC || rt2 == ARM_PC)
			op->action = ARM_INVALID;
	} else if ((word & 0xffffffe0) == 0xe8dff000) { /* tbb, tbh */
		op_target(op, ARM_SWITCH, offset + 4);
		op->immediate = bit(word, 4) ? 2 : 1;
		op->rm = (uint8_t)bits(word, 3, 0);
	} else if (bit(word, 20)) {
		op_clobber(op, rt);
		if (bit(word, 23) && bits(word, 7, 4) == 7) /* ldrexd */
			op_clobber(op, rt2);
	} else {
		op_clobber(op, bit(word, 23) ? bits(word, 3, 0) : rt2);
	}
}

static uint32_t expand_immediate(uint32_t field)
{
	static const uint32_t patterns[] = { 1, 0x00010001, 0x01000100, 0x01010101 };

	if (field >> 10)
		return rotate_right(0x80 | bits(field, 6, 0), field >> 7);
	return bits(field, 7, 0) * patterns[field >> 8];
}

static uint32_t immediate_field(uint32_t word)
{
	return bits(word, 26, 26) << 11 | bits(word, 14, 12) << 8 | bits(word, 7, 0);
}

static void decode_data_processing(uint32_t word, bool immediate, struct arm_op *op)
{
	unsigned opcode = bits(word, 24, 21), rn = bits(word, 19, 16), rd = bits(word, 11, 8);
	bool plain_register = !immediate && !(word & 0x70f0);
	uint32_t value = expand_immediate(immediate_field(word));

	if (rd == ARM_PC) { /* a comparison, which must set the flags */
		if (!bit(word, 20))
			op->action = ARM_INVALID;
	} else if (immediate && (opcode == OPCODE_ADD || opcode == OPCODE_SUB)) {
		op_add(op, rd, rn, opcode == OPCODE_ADD ? value : -value);
	} else if (immediate && rn == ARM_PC && (opcode == OPCODE_ORR || opcode == OPCODE_ORN)) {
		op_add(op, rd, BASE_ZERO, opcode == OPCODE_ORR ? value : ~value);
	} else if (plain_register && rn == ARM_PC && opcode == OPCODE_ORR) {
		op_add(op, rd, bits(word, 3, 0), 0);
	} else if (plain_register && (opcode == OPCODE_ADD || opcode == OPCODE_SUB)) {
		op_combine(op, opcode == OPCODE_ADD ? ARM_ADD_REGISTER : ARM_SUBTRACT_REGISTER, rd,
			   rn, bits(word, 3, 0));
	} else {
		op_clobber(op, rd);
	}
}

static void decode_plain_immediate(uint32_t word, uint32_t offset, struct arm_op *op)
{
	unsigned opcode = bits(word, 24, 20), rn = bits(word, 19, 16), rd = bits(word, 11, 8);
	uint32_t value = immediate_field(word);
	bool adds = opcode == 0 || opcode == 10; /* addw, subw */

	if (rd == ARM_PC)
		op->action = ARM_INVALID;
	else if (adds && rn == ARM_PC)
		address_of(op, rd, offset, opcode ? -value : value);
	else if (adds)
		op_add(op, rd, rn, opcode ? -value : value);
	else if (opcode == 4)
		op_add(op, rd, BASE_ZERO, rn << 12 | value);
	else if (opcode == 12)
		op_set_top(op, rd, rn << 12 | value);
	else
		op_clobber(op, rd);
}

static void decode_branch_or_control(uint32_t word, uint32_t offset, struct arm_op *op)
{
	uint32_t sign = bit(word, 26), j1 = bit(word, 13), j2 = bit(word, 11);
	uint32_t low = bits(word, 10, 0) << 1;
	uint32_t far = sign_extend(sign << 24 | (j1 ^ sign ^ 1) << 23 | (j2 ^ sign ^ 1) << 22 |
					   bits(word, 25, 16) << 12 | low,
				   25);
	uint32_t near =
		sign_extend(sign << 20 | j2 << 19 | j1 << 18 | bits(word, 21, 16) << 12 | low, 21);

	if (bit(word, 14) && bit(word, 12))
		op_target(op, ARM_CALL, (offset + 4 + far) | 1);
	else if (bit(word, 14))
		op_target(op, bit(word, 0) ? ARM_INVALID : ARM_CALL, literal_base(offset) + far);
	else if (bit(word, 12))
		branch(op, ARM_ALWAYS, offset, far);
	else if (bits(word, 25, 22) < ARM_ALWAYS)
		branch(op, bits(word, 25, 22), offset, near);
	else if (bits(word, 26, 21) == 0x1f) /* mrs */
		op_clobber(op, bits(word, 11, 8));
	else if (bits(word, 26, 22) != 0xe) /* all but msr, hints and barriers */
		op->action = ARM_INVALID;
}

static void decode_single_transfer(uint32_t word, uint32_t offset, struct arm_op *op)
{
	unsigned rn = bits(word, 19, 16), rt = bits(word, 15, 12), width = bits(word, 22, 21);
	bool load = bit(word, 20), indexed = !bit(word, 23) && rn != ARM_PC && bit(word, 11);
	uint32_t wide = bits(word, 11, 0), narrow = (bit(word, 9) ? 1U : -1U) * bits(word, 7, 0);

	if (width == 3 || (rn == ARM_PC && !load)) {
		op->action = ARM_INVALID;
	} else if (width != 2) {
		if (load && rt != ARM_PC) /* "pc" makes it a preload */
			op_clobber(op, rt);
		if (indexed && bit(word, 8))
			op_clobber(op, rn);
	} else if (rn == ARM_PC) {
		op_literal(op, rt, literal_base(offset) + (bit(word, 23) ? wide : -wide));
	} else if (bit(word, 23)) {
		op_transfer(op, load, rn, 1U << rt, wide, 0);
	} else if (indexed) {
		op_transfer(op, load, rn, 1U << rt, bit(word, 10) ? narrow : 0,
			    bit(word, 8) ? narrow : 0);
	} else if (load) {
		op_clobber(op, rt);
	}
}

static void decode_register_or_multiply(uint32_t word, struct arm_op *op)
{
	op_clobber(op, bits(word, 11, 8));
	if (bits(word, 24, 23) == 3 && bits(word, 15, 12) != ARM_PC) /* a 64-bit result */
		op_clobber(op, bits(word, 15, 12));
	if (op_writes(op, ARM_PC) || (!bit(word, 24) && bits(word, 15, 12) != 15))
		op->action = ARM_INVALID;
}

static void decode_wide(uint32_t word, uint32_t offset, struct arm_op *op)
{
	switch (bits(word, 28, 25)) {
	case 0x4:
		if (bit(word, 22))
			decode_pair_or_exclusive(word, offset, op);
		else if (bit(word, 24) == bit(word, 23) || bit(word, ARM_SP))
			op->action = ARM_INVALID;
		else
			arm_decode_multiple(word, op);
		break;
	case 0x5:
		decode_data_processing(word, false, op);
		break;
	case 0x8 ... 0xb:
		if (bit(word, 15))
			decode_branch_or_control(word, offset, op);
		else if (bit(word, 25))
			decode_plain_immediate(word, offset, op);
		else
			decode_data_processing(word, true, op);
		break;
	case 0xc:
		if (bit(word, 24) && !bit(word, 20))
			arm_decode_vector_transfer(word, op);
		else
			decode_single_transfer(word, offset, op);
		break;
	case 0xd:
		decode_register_or_multiply(word, op);
		break;
	default:
		if (bits(word, 25, 24) != 3) /* all but NEON arithmetic */
			arm_decode_coprocessor(word, op);
	}
}

/* "vshr.u64 q8, q0, #1" and its kin begin with 0xffff, which is otherwise a part of a literal. */
static bool is_vector_shift_tail(uint32_t half)
{
	return (half & 0x810) == 0x10;
}

void thumb_decode(struct view *code, uint32_t offset, struct arm_op *op)
{
	uint32_t half = view_u16(code, offset);

	if (half >= 0xe800 &&
	    (half != 0xffff || is_vector_shift_tail(view_u16(code, (uint64_t)offset + 2)))) {
		decode_wide(half << 16 | view_u16(code, (uint64_t)offset + 2), offset, op);
		return;
	}
	op->size = 2;
	/* These two are far more often the top half of a literal than an instruction. */
	if (!half || half == 0xffff)
		op->action = ARM_INVALID;
	else
		decode_narrow(half, offset, op);
}

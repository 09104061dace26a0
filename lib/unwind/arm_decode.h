/*
 * ARMv7 instructions, reduced to what they do to the core registers and the flow of control.
 * Encodings follow the Arm Architecture Reference Manual (DDI 0406), chapters A5 and A6.
 *
 * A position is a file offset, with bit 0 set for Thumb code.
 */
#pragma once

#include "unwind/pages.h"
#include "unwind/rule.h"

enum {
	ARM_R7 = 7,
	ARM_R11 = 11,
	ARM_IP = 12,
	ARM_SP = 13,
	ARM_LR = 14,
	ARM_PC = 15,
};

enum {
	ARM_ALWAYS = 14,
	ARM_SOMETIMES = 15, /* a condition that is not in the flags: cbz and cbnz */
};

enum arm_action {
	ARM_INVALID, /* undefined, privileged, or not something a compiler emits */
	ARM_OTHER,
	ARM_ADD,	       /* rd = rn + immediate; rn may be BASE_ZERO */
	ARM_ADD_REGISTER,      /* rd = rn + rm */
	ARM_SUBTRACT_REGISTER, /* rd = rn - rm */
	ARM_SET_TOP,	       /* the top half of rd = immediate */
	ARM_LITERAL,	       /* rd = the word at file offset `target` */
	ARM_LOAD,	       /* `registers` from rn + immediate upwards; rn += writeback */
	ARM_STORE,
	ARM_BRANCH, /* to `target` */
	ARM_CALL,
	ARM_CALL_REGISTER,
	ARM_SWITCH,  /* by rm, through a table at `target` with entries of `immediate` bytes */
	ARM_IF_THEN, /* `immediate` is the new ITSTATE */
	ARM_SYSCALL,
};

struct arm_op {
	uint8_t action, size, condition;
	uint8_t rd, rn, rm;
	bool descending; /* of two `registers`, the higher has the lower address */
	uint16_t registers;
	uint16_t clobbers; /* also written, with values that are not followed */
	int32_t immediate, writeback;
	uint32_t target;
};

struct arm_op arm_decode(struct view *code, uint32_t position);

/* The rest is shared by the two decoders. */

void thumb_decode(struct view *code, uint32_t offset, struct arm_op *op);
/* Both instruction sets encode these alike in the low 28 bits. */
void arm_decode_coprocessor(uint32_t word, struct arm_op *op);
void arm_decode_multiple(uint32_t word, struct arm_op *op);
void arm_decode_vector_transfer(uint32_t word, struct arm_op *op);

static inline uint32_t bits(uint32_t word, unsigned high, unsigned low)
{
	return word >> low & ((2U << (high - low)) - 1);
}

static inline bool bit(uint32_t word, unsigned number)
{
	return word >> number & 1;
}

static inline uint32_t sign_extend(uint32_t value, unsigned width)
{
	return (value ^ 1U << (width - 1)) - (1U << (width - 1));
}

static inline uint32_t rotate_right(uint32_t value, unsigned count)
{
	return value >> count | value << (-count & 31);
}

static inline void op_clobber(struct arm_op *op, unsigned number)
{
	op->clobbers |= (uint16_t)(1U << number);
}

static inline void op_add(struct arm_op *op, unsigned rd, unsigned rn, uint32_t immediate)
{
	op->action = ARM_ADD;
	op->rd = (uint8_t)rd;
	op->rn = (uint8_t)rn;
	op->immediate = (int32_t)immediate;
}

static inline void op_combine(struct arm_op *op, enum arm_action action, unsigned rd, unsigned rn,
			      unsigned rm)
{
	op->action = action;
	op->rd = (uint8_t)rd;
	op->rn = (uint8_t)rn;
	op->rm = (uint8_t)rm;
}

static inline void op_set_top(struct arm_op *op, unsigned rd, uint32_t half)
{
	op->action = ARM_SET_TOP;
	op->rd = (uint8_t)rd;
	op->immediate = (int32_t)half;
}

static inline void op_target(struct arm_op *op, enum arm_action action, uint32_t target)
{
	op->action = action;
	op->target = target;
}

static inline void op_literal(struct arm_op *op, unsigned rd, uint32_t offset)
{
	op_target(op, ARM_LITERAL, offset);
	op->rd = (uint8_t)rd;
}

static inline void op_transfer(struct arm_op *op, bool load, unsigned rn, uint32_t registers,
			       uint32_t offset, uint32_t writeback)
{
	op->action = load ? ARM_LOAD : ARM_STORE;
	op->rn = (uint8_t)rn;
	op->registers = (uint16_t)registers;
	op->immediate = (int32_t)offset;
	op->writeback = (int32_t)writeback;
}

static inline bool op_is_call(const struct arm_op *op)
{
	return op->action == ARM_CALL || op->action == ARM_CALL_REGISTER;
}

static inline bool op_writes(const struct arm_op *op, unsigned number)
{
	if (op->action >= ARM_ADD && op->action <= ARM_LITERAL && op->rd == number)
		return true;
	if ((op->action == ARM_LOAD || op->action == ARM_STORE) && op->writeback &&
	    op->rn == number)
		return true;
	return bit(op->clobbers, number) || (op->action == ARM_LOAD && bit(op->registers, number));
}

/* Whether, when it runs, the next instruction is somewhere else for good. */
static inline bool op_leaves(const struct arm_op *op)
{
	return op->action == ARM_BRANCH || op->action == ARM_SWITCH || op_writes(op, ARM_PC);
}

static inline bool op_pushes_lr(const struct arm_op *op)
{
	return op->action == ARM_STORE && op->rn == ARM_SP && op->writeback < 0 &&
	       bit(op->registers, ARM_LR);
}

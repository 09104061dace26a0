#include "code/describe.h"

static enum flow flow_of(const cs_insn *decoded)
{
	switch (decoded->id) {
	case ARM64_INS_B:
	case ARM64_INS_BR:
	case ARM64_INS_CBZ:
	case ARM64_INS_CBNZ:
	case ARM64_INS_TBZ:
	case ARM64_INS_TBNZ:
		return FLOW_JUMP;
	case ARM64_INS_BL:
	case ARM64_INS_BLR:
		return FLOW_CALL;
	case ARM64_INS_RET:
		return FLOW_RETURN;
	case ARM64_INS_BRK:
		return FLOW_TRAP;
	default:
		return FLOW_NEXT;
	}
}

static enum work work_of(const cs_insn *decoded)
{
	if (is_named(decoded, "ldx lda stx stl dmb dsb isb svc mrs sdiv udiv fdiv fsqrt"))
		return WORK_SLOW;
	if (is_named(decoded, "prf"))
		return WORK_PREFETCH;
	if (is_named(decoded, "ldp stp"))
		return WORK_STACK;
	if (is_named(decoded, "ld st"))
		return *decoded->mnemonic == 'l' ? WORK_LOAD : WORK_STORE;
	if (is_in_group(decoded, ARM64_GRP_NEON) || is_in_group(decoded, ARM64_GRP_FPARMV8))
		return WORK_VECTOR;
	if (is_named(decoded, "cmp cmn tst ccm"))
		return WORK_COMPARE;
	if (is_named(decoded, "mul madd msub smul umul smadd umadd"))
		return WORK_MULTIPLY;
	if (is_named(decoded, "mov"))
		return WORK_MOVE;
	return decoded->id == ARM64_INS_NOP ? WORK_NONE : WORK_PLAIN;
}

static uint64_t *constant_in(struct recent_instructions *recent, unsigned name)
{
	return name >= ARM64_REG_X0 && name <= ARM64_REG_X28
		       ? &recent->constants[name - ARM64_REG_X0]
		       : NULL;
}

static uint64_t value_of(struct recent_instructions *recent, unsigned name)
{
	const uint64_t *constant = constant_in(recent, name);

	return constant ? *constant : 0;
}

static uint8_t size_loaded(const cs_insn *decoded)
{
	if (decoded->id == ARM64_INS_LDRB)
		return 1;
	return decoded->id == ARM64_INS_LDRH ? 2 : 4;
}

/* A switch is: cmp; adrp and add for the table; a load; adr for the base; add; br. */
static void follow_table(const cs_insn *decoded, struct recent_instructions *recent)
{
	const cs_arm64_op *operands = decoded->detail->arm64.operands;
	uint64_t *result =
		operands[0].type == ARM64_OP_REG ? constant_in(recent, operands[0].reg) : NULL;
	uint64_t source = operands[1].type == ARM64_OP_REG ? value_of(recent, operands[1].reg)
			  : operands[1].type == ARM64_OP_MEM
				  ? value_of(recent, operands[1].mem.base)
				  : 0;
	uint64_t value = 0;

	if (decoded->id == ARM64_INS_CMP) {
		if (operands[1].type == ARM64_OP_IMM)
			recent->case_count = (uint16_t)(operands[1].imm + 1);
		return;
	}
	if (decoded->id == ARM64_INS_ADRP || decoded->id == ARM64_INS_ADR) {
		value = (uint64_t)operands[1].imm;
	} else if (source && decoded->id == ARM64_INS_ADD && operands[2].type == ARM64_OP_IMM) {
		value = source + (uint64_t)operands[2].imm;
	} else if (source && decoded->id == ARM64_INS_ADD) {
		recent->table.base = source;
		recent->table.shift = (uint8_t)operands[2].shift.value;
		recent->table.is_signed |= operands[2].ext >= ARM64_EXT_SXTB;
	} else if (source && operands[1].type == ARM64_OP_MEM && operands[1].mem.index) {
		recent->table = (struct jump_table){
			.address = source,
			.length = recent->case_count,
			.entry_size = size_loaded(decoded),
			.is_signed = decoded->id == ARM64_INS_LDRSW,
		};
	}
	if (result)
		*result = value;
}

void describe_aarch64(const cs_insn *decoded, struct recent_instructions *recent,
		      struct instruction *instruction)
{
	const cs_arm64 *arm = &decoded->detail->arm64;
	const cs_arm64_op *last = &arm->operands[arm->op_count ? arm->op_count - 1 : 0];

	instruction->flow = flow_of(decoded);
	instruction->work = work_of(decoded);
	if (instruction->flow == FLOW_NEXT) {
		follow_table(decoded, recent);
	} else if (decoded->id == ARM64_INS_BR) {
		if (recent->table.base)
			instruction->table = recent->table;
	} else if (instruction->flow != FLOW_TRAP && last->type == ARM64_OP_IMM) {
		instruction->target = (uint64_t)last->imm;
		instruction->is_conditional =
			arm->op_count > 1 || (arm->cc != ARM64_CC_INVALID && arm->cc < ARM64_CC_AL);
	}
}

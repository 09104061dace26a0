/* ARM and Thumb-2. capstone gives the instructions of an IT block their conditions. */
#include "code/describe.h"

static bool is_register(const cs_arm_op *operand, arm_reg number)
{
	return operand->type == ARM_OP_REG && operand->reg == (int)number;
}

static enum flow flow_of(const cs_insn *decoded)
{
	const cs_arm *arm = &decoded->detail->arm;
	const cs_arm_op *first = &arm->operands[0], *second = &arm->operands[1];

	switch (decoded->id) {
	case ARM_INS_B:
	case ARM_INS_CBZ:
	case ARM_INS_CBNZ:
	case ARM_INS_TBB:
	case ARM_INS_TBH:
		return FLOW_JUMP;
	case ARM_INS_BL:
	case ARM_INS_BLX:
		return FLOW_CALL;
	case ARM_INS_BX:
		return is_register(first, ARM_REG_LR) ? FLOW_RETURN : FLOW_JUMP;
	case ARM_INS_UDF:
	case ARM_INS_TRAP:
		return FLOW_TRAP;
	default:
		break;
	}
	if (is_named(decoded, "pop ldm"))
		return arm->op_count && is_register(&arm->operands[arm->op_count - 1], ARM_REG_PC)
			       ? FLOW_RETURN
			       : FLOW_NEXT;
	if (!is_register(first, ARM_REG_PC) || !is_named(decoded, "ldr mov add sub"))
		return FLOW_NEXT;
	if (is_register(second, ARM_REG_LR) && arm->op_count == 2)
		return FLOW_RETURN;
	return second->type == ARM_OP_MEM && second->mem.base == ARM_REG_SP ? FLOW_RETURN
									    : FLOW_JUMP;
}

static enum work work_of(const cs_insn *decoded)
{
	static const struct {
		const char *prefixes;
		enum work work;
	} kinds[] = {
		{ "ldrex strex dmb dsb isb svc mrc mcr sdiv udiv vdiv vsqrt vmrs", WORK_SLOW },
		{ "push pop ldm stm vpush vpop vldm vstm", WORK_STACK },
		{ "ld vld tb", WORK_LOAD },
		{ "st vst", WORK_STORE },
		{ "pld pli", WORK_PREFETCH },
		{ "v", WORK_VECTOR },
		{ "cmp cmn tst teq it", WORK_COMPARE },
		{ "mov", WORK_MOVE },
		{ "mul ml smu sml smm umu uml", WORK_MULTIPLY },
		{ "nop", WORK_NONE },
	};

	/* Assemblers pad with these where the architecture may lack a nop. */
	if (decoded->id == ARM_INS_MOV &&
	    (!strcmp(decoded->op_str, "r8, r8") || !strcmp(decoded->op_str, "r0, r0")))
		return WORK_NONE;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (is_named(decoded, kinds[i].prefixes))
			return kinds[i].work;
	return WORK_PLAIN;
}

void describe_arm(const cs_insn *decoded, UNUSED struct recent_instructions *recent,
		  struct instruction *instruction)
{
	const cs_arm *arm = &decoded->detail->arm;
	const cs_arm_op *last = &arm->operands[arm->op_count ? arm->op_count - 1 : 0];
	bool tests_register = decoded->id == ARM_INS_CBZ || decoded->id == ARM_INS_CBNZ;

	instruction->flow = flow_of(decoded);
	instruction->work = work_of(decoded);
	instruction->starts_predication = decoded->id == ARM_INS_IT;
	instruction->is_conditional =
		tests_register ||
		(decoded->id != ARM_INS_IT && arm->cc != ARM_CC_AL && arm->cc != ARM_CC_INVALID);
	if (last->type == ARM_OP_IMM &&
	    (tests_register || decoded->id == ARM_INS_B || instruction->flow == FLOW_CALL))
		instruction->target = (uint32_t)last->imm;
	if ((decoded->id == ARM_INS_TBB || decoded->id == ARM_INS_TBH) &&
	    last->mem.base == ARM_REG_PC)
		instruction->table = (struct jump_table){
			.address = decoded->address + 4,
			.base = decoded->address + 4,
			.entry_size = decoded->id == ARM_INS_TBB ? 1 : 2,
			.shift = 1,
		};
}

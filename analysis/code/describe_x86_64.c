#include "code/describe.h"

static enum flow flow_of(const cs_insn *decoded)
{
	if (is_in_group(decoded, CS_GRP_CALL))
		return FLOW_CALL;
	if (is_in_group(decoded, CS_GRP_RET))
		return FLOW_RETURN;
	if (is_in_group(decoded, CS_GRP_JUMP) || is_named(decoded, "loop"))
		return FLOW_JUMP;
	return decoded->id == X86_INS_UD2 || decoded->id == X86_INS_INT3 ? FLOW_TRAP : FLOW_NEXT;
}

static enum work work_of(const cs_insn *decoded)
{
	const cs_x86 *x86 = &decoded->detail->x86;

	if (decoded->id == X86_INS_NOP || decoded->id == X86_INS_INT3)
		return WORK_NONE;
	if (is_named(decoded, "div idiv vdiv sqrt vsqrt lock rep xchg syscall mfence pause cpuid"))
		return WORK_SLOW;
	if (is_named(decoded, "prefetch"))
		return WORK_PREFETCH;
	if (decoded->id == X86_INS_PUSH || decoded->id == X86_INS_POP)
		return WORK_STACK;
	for (int i = 0; i < x86->op_count && decoded->id != X86_INS_LEA; i++)
		if (x86->operands[i].type == X86_OP_MEM)
			return i || is_named(decoded, "cmp test call jmp") ? WORK_LOAD : WORK_STORE;
	if (strstr(decoded->op_str, "mm") || is_in_group(decoded, X86_GRP_FPU))
		return WORK_VECTOR;
	if (is_named(decoded, "cmp test"))
		return WORK_COMPARE;
	return is_named(decoded, "mul imul") ? WORK_MULTIPLY
	       : is_named(decoded, "mov")    ? WORK_MOVE
					     : WORK_PLAIN;
}

static uint64_t *constant_in(struct recent_instructions *recent, x86_reg name)
{
	static const x86_reg names[] = { X86_REG_RAX, X86_REG_RBX, X86_REG_RCX, X86_REG_RDX,
					 X86_REG_RSI, X86_REG_RDI, X86_REG_RBP, X86_REG_R8,
					 X86_REG_R9,  X86_REG_R10, X86_REG_R11, X86_REG_R12,
					 X86_REG_R13, X86_REG_R14, X86_REG_R15 };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i] == name)
			return &recent->constants[i];
	return NULL;
}

static struct jump_table table_of_offsets(uint64_t address)
{
	return (struct jump_table){ address, address, .entry_size = 4, .is_signed = true };
}

/* A position-independent switch is: lea for the table, perhaps far away; movsxd; add; jmp. */
static void follow_table(const cs_insn *decoded, struct recent_instructions *recent,
			 struct instruction *instruction)
{
	const cs_x86_op *operands = decoded->detail->x86.operands;
	const x86_op_mem *source = operands[1].type == X86_OP_MEM ? &operands[1].mem : NULL;
	const uint64_t *base = source ? constant_in(recent, source->base) : NULL;
	uint64_t *result =
		operands[0].type == X86_OP_REG ? constant_in(recent, operands[0].reg) : NULL;

	if (source && decoded->id == X86_INS_LEA && source->base == X86_REG_RIP)
		instruction->table =
			table_of_offsets(decoded->address + decoded->size + (uint64_t)source->disp);
	if (base && *base && decoded->id == X86_INS_MOVSXD && source->scale == 4)
		recent->table = table_of_offsets(*base);
	if (result)
		*result = instruction->table.address;
}

void describe_x86_64(const cs_insn *decoded, struct recent_instructions *recent,
		     struct instruction *instruction)
{
	const cs_x86_op *first = &decoded->detail->x86.operands[0];

	instruction->flow = flow_of(decoded);
	instruction->work = work_of(decoded);
	instruction->is_conditional = instruction->flow == FLOW_JUMP && decoded->id != X86_INS_JMP;
	if (instruction->flow == FLOW_NEXT)
		follow_table(decoded, recent, instruction);
	else if (instruction->flow != FLOW_RETURN && first->type == X86_OP_IMM)
		instruction->target = (uint64_t)first->imm;
	else if (instruction->flow == FLOW_JUMP && first->type == X86_OP_REG)
		instruction->table = recent->table;
	else if (instruction->flow == FLOW_JUMP && !first->mem.base && first->mem.scale == 8)
		instruction->table = (struct jump_table){ .address = (uint64_t)first->mem.disp,
							  .entry_size = 8 };
}

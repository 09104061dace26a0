#include "unwind/exidx.h"

#include "unwind/arm_decode.h"

enum {
	ENTRY_SIZE = 8,
	CANNOT_UNWIND = 1,
	MAX_OPCODE_BYTES = 3 + 4 * 255,
	OPCODE_FINISH = 0xb0,
};

/* The specification's virtual registers, as expressions of the real ones. */
struct virtual_registers {
	struct location r[16];
};

static uint32_t prel31(uint32_t word, uint32_t address)
{
	return address + sign_extend(bits(word, 30, 0), 31);
}

/* Gives the file offset of the entry's opcodes, which are in the index itself or in .ARM.extab. */
static bool find_entry(const struct elf_file *file, struct view *bytes, uint32_t address,
		       uint64_t *offset)
{
	GElf_Phdr index;

	if (!elf_file_segment(file, PT_ARM_EXIDX, &index))
		return false;
	uint32_t low = 0, high = (uint32_t)index.p_filesz / ENTRY_SIZE;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2, at = middle * ENTRY_SIZE;

		if (prel31(view_u32(bytes, index.p_offset + at), (uint32_t)index.p_vaddr + at) <=
		    address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;
	uint32_t at = low * ENTRY_SIZE - 4, word = view_u32(bytes, index.p_offset + at);

	*offset = index.p_offset + at;
	return bit(word, 31) ||
	       (word != CANNOT_UNWIND &&
		elf_file_offset_of(file, prel31(word, (uint32_t)index.p_vaddr + at), offset));
}

/* Returns how many there are, or 0 for an unknown layout. */
static size_t read_opcodes(struct view *bytes, uint64_t offset, uint8_t opcodes[MAX_OPCODE_BYTES])
{
	uint32_t word = view_u32(bytes, offset), more_words = 0, first_bytes = 3;
	size_t count = 0;

	if (!bit(word, 31)) {
		/* GCC's and LLVM's personality routines put a count and opcodes after their
		 * address. */
		offset += 4;
		word = view_u32(bytes, offset);
		more_words = word >> 24;
	} else if (word >> 24 == 0x81 || word >> 24 == 0x82) {
		more_words = bits(word, 23, 16);
		first_bytes = 2;
	} else if (word >> 24 != 0x80) {
		return 0;
	}
	for (uint32_t i = 0; i <= more_words; i++) {
		word = view_u32(bytes, offset + 4 * (uint64_t)i);
		for (uint32_t left = i ? 4 : first_bytes; left; left--)
			opcodes[count++] = (uint8_t)(word >> 8 * (left - 1));
	}
	return count;
}

static bool advance(struct virtual_registers *state, uint32_t distance)
{
	state->r[ARM_SP].offset = offset_add(state->r[ARM_SP].offset, (int32_t)distance);
	return state->r[ARM_SP].kind == LOCATION_VALUE;
}

static bool pop(struct virtual_registers *state, uint32_t registers)
{
	struct location next = state->r[ARM_SP];

	if (!registers || !advance(state, 4 * (uint32_t)__builtin_popcount(registers)))
		return false;
	for (; registers; registers &= registers - 1) {
		state->r[__builtin_ctz(registers)] = location_memory(next.base, next.offset);
		next.offset = offset_add(next.offset, 4);
	}
	return true;
}

static bool run_opcode(struct virtual_registers *state, uint32_t opcode, struct reader *operands)
{
	uint32_t operand;

	switch (opcode) {
	case 0x00 ... 0x3f:
		return advance(state, 4 * opcode + 4);
	case 0x40 ... 0x7f:
		return advance(state, -(4 * bits(opcode, 5, 0) + 4));
	case 0x80 ... 0x8f:
		return pop(state, bits(opcode, 3, 0) << 12 | (uint32_t)reader_u8(operands) << 4);
	case 0x90 ... 0x9c:
	case 0x9e:
		state->r[ARM_SP] = state->r[bits(opcode, 3, 0)];
		return true;
	case 0xa0 ... 0xaf:
		return pop(state, ((2U << bits(opcode, 2, 0)) - 1) << 4 | bits(opcode, 3, 3)
										  << ARM_LR);
	case 0xb1:
		operand = reader_u8(operands);
		return operand < 16 && pop(state, operand);
	case 0xb2:
		return advance(state, 0x204 + 4 * (uint32_t)reader_varint(operands));
	case 0xb3:
		return advance(state, 8 * bits(reader_u8(operands), 3, 0) + 12);
	case 0xb8 ... 0xbf:
		return advance(state, 8 * bits(opcode, 2, 0) + 12);
	case 0xc8 ... 0xc9:
		return advance(state, 8 * bits(reader_u8(operands), 3, 0) + 8);
	case 0xd0 ... 0xd7:
		return advance(state, 8 * bits(opcode, 2, 0) + 8);
	default:
		return false;
	}
}

bool exidx_find(const struct elf_file *file, struct view *bytes, uint32_t address,
		struct rule *rule)
{
	uint8_t buffer[MAX_OPCODE_BYTES];
	struct virtual_registers state = { 0 };
	uint64_t offset;

	if (!find_entry(file, bytes, address, &offset))
		return false;
	struct reader opcodes = reader_of(buffer, read_opcodes(bytes, offset, buffer));

	if (!opcodes.left)
		return false;
	for (unsigned i = 0; i < ARM_PC; i++)
		state.r[i] = location_value(i, 0);
	while (opcodes.left) {
		uint8_t opcode = reader_u8(&opcodes);

		if (opcode == OPCODE_FINISH)
			break;
		if (!run_opcode(&state, opcode, &opcodes) || opcodes.failed)
			return false;
	}
	*rule = (struct rule){
		.kind = RULE_CHECKED,
		.cfa = state.r[ARM_SP],
		.pc = state.r[state.r[ARM_PC].kind == LOCATION_UNKNOWN ? ARM_LR : ARM_PC],
		.kept = { state.r[ARM_R7], state.r[ARM_R11] },
	};
	rule_note_saved(rule, state.r);
	return true;
}

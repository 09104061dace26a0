#include "unwind/debug_frame.h"

#include "unwind/arm_decode.h"

#define CIE_ID UINT32_MAX

enum {
	MAX_REMEMBERED = 8,
	MAX_CIE_SIZE = 256, /* every function runs its CIE again */
	NO_REGISTER = 0xfe,
};

/* The DW_CFA_ numbers, so that the board's build needs no header from libdw. */
enum {
	CFA_NOP,
	CFA_SET_LOC,
	CFA_ADVANCE_LOC1,
	CFA_ADVANCE_LOC2,
	CFA_ADVANCE_LOC4,
	CFA_OFFSET_EXTENDED,
	CFA_RESTORE_EXTENDED,
	CFA_UNDEFINED,
	CFA_SAME_VALUE,
	CFA_REGISTER,
	CFA_REMEMBER_STATE,
	CFA_RESTORE_STATE,
	CFA_DEF_CFA,
	CFA_DEF_CFA_REGISTER,
	CFA_DEF_CFA_OFFSET,
	CFA_DEF_CFA_EXPRESSION,
	CFA_EXPRESSION,
	CFA_OFFSET_EXTENDED_SF,
	CFA_DEF_CFA_SF,
	CFA_DEF_CFA_OFFSET_SF,
	CFA_VAL_OFFSET,
	CFA_VAL_OFFSET_SF,
	CFA_VAL_EXPRESSION,
	CFA_GNU_ARGS_SIZE = 0x2e,
	/* These carry an operand in their low six bits. */
	CFA_ADVANCE_LOC = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
};

struct program {
	struct reader bytes;
	uint32_t code_factor, data_factor, return_column;
	uint32_t address, end;
	struct table_rule rule, initial, remembered[MAX_REMEMBERED];
	size_t remembered_count;
};

static uint32_t read_unsigned(struct reader *bytes)
{
	return (uint32_t)reader_varint(bytes);
}

/* Signed LEB128, modulo 2^32. */
static uint32_t read_signed(struct reader *bytes)
{
	size_t before = bytes->left;
	uint32_t value = read_unsigned(bytes);
	size_t width = 7 * (before - bytes->left);

	return width && width < 32 ? sign_extend(value, (unsigned)width) : value;
}

static uint8_t core_register(uint32_t number)
{
	return number < ARM_PC ? (uint8_t)number : NO_REGISTER;
}

/* The register's index in table_rule.saved, or -1 if it is not followed. */
static int column_of(const struct program *program, uint32_t number)
{
	if (number == program->return_column)
		return 0;
	if (number == ARM_R7)
		return 1;
	return number == ARM_R11 ? 2 : -1;
}

static void set_saved(struct program *program, uint32_t number, int16_t place)
{
	int column = column_of(program, number);

	if (column >= 0)
		program->rule.saved[column] = place;
	if (column == 0)
		program->rule.return_register = (uint8_t)number;
}

static void set_offset(struct program *program, uint32_t number, uint32_t factored)
{
	int32_t offset = (int32_t)(factored * program->data_factor);
	bool fits = offset < 0 && offset >= INT16_MIN;

	set_saved(program, number, (int16_t)(fits ? offset : TABLE_LOST));
}

static void set_other_register(struct program *program, uint32_t number, uint8_t other)
{
	bool returns = number == program->return_column;

	set_saved(program, number, returns || other == number ? TABLE_UNCHANGED : TABLE_LOST);
	if (returns)
		program->rule.return_register = other;
}

static void restore(struct program *program, uint32_t number)
{
	int column = column_of(program, number);

	if (column >= 0)
		program->rule.saved[column] = program->initial.saved[column];
	if (column == 0)
		program->rule.return_register = program->initial.return_register;
}

static void run_register_opcode(struct program *program, uint8_t opcode)
{
	struct reader *bytes = &program->bytes;
	uint32_t number = read_unsigned(bytes);

	switch (opcode) {
	case CFA_OFFSET_EXTENDED:
		set_offset(program, number, read_unsigned(bytes));
		break;
	case CFA_OFFSET_EXTENDED_SF:
		set_offset(program, number, read_signed(bytes));
		break;
	case CFA_RESTORE_EXTENDED:
		restore(program, number);
		break;
	case CFA_UNDEFINED:
		set_other_register(program, number, TABLE_NO_RETURN);
		break;
	case CFA_SAME_VALUE:
		set_saved(program, number, TABLE_UNCHANGED);
		break;
	case CFA_REGISTER:
		set_other_register(program, number, core_register(read_unsigned(bytes)));
		break;
	case CFA_VAL_OFFSET:
	case CFA_VAL_OFFSET_SF:
		read_unsigned(bytes);
		set_saved(program, number, TABLE_LOST);
		break;
	case CFA_EXPRESSION:
	case CFA_VAL_EXPRESSION:
		reader_blob(bytes);
		set_saved(program, number, TABLE_LOST);
		break;
	default:
		reader_fail(bytes);
	}
}

static void run_state_opcode(struct program *program, uint8_t opcode)
{
	struct reader *bytes = &program->bytes;
	struct table_rule *rule = &program->rule;

	if (opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_SF || opcode == CFA_DEF_CFA_REGISTER)
		rule->cfa_register = core_register(read_unsigned(bytes));
	switch (opcode) {
	case CFA_NOP:
	case CFA_DEF_CFA_REGISTER:
		break;
	case CFA_DEF_CFA:
	case CFA_DEF_CFA_OFFSET:
		rule->cfa_offset = (int32_t)read_unsigned(bytes);
		break;
	case CFA_DEF_CFA_SF:
	case CFA_DEF_CFA_OFFSET_SF:
		rule->cfa_offset = (int32_t)(read_signed(bytes) * program->data_factor);
		break;
	case CFA_DEF_CFA_EXPRESSION:
		reader_blob(bytes);
		rule->cfa_register = NO_REGISTER;
		break;
	case CFA_REMEMBER_STATE:
		if (program->remembered_count < MAX_REMEMBERED)
			program->remembered[program->remembered_count++] = *rule;
		else
			reader_fail(bytes);
		break;
	case CFA_RESTORE_STATE:
		if (program->remembered_count)
			*rule = program->remembered[--program->remembered_count];
		else
			reader_fail(bytes);
		break;
	case CFA_GNU_ARGS_SIZE:
		read_unsigned(bytes);
		break;
	default:
		run_register_opcode(program, opcode);
	}
}

/* Runs up to the next advance and returns where the present rule ends. */
static uint32_t run_row(struct program *program)
{
	struct reader *bytes = &program->bytes;

	while (bytes->left && !bytes->failed) {
		uint8_t opcode = reader_u8(bytes), operand = opcode & 0x3f;
		uint64_t next = program->address;

		if (opcode >= CFA_RESTORE)
			restore(program, operand);
		else if (opcode >= CFA_OFFSET)
			set_offset(program, operand, read_unsigned(bytes));
		else if (opcode >= CFA_ADVANCE_LOC)
			next += (uint64_t)operand * program->code_factor;
		else if (opcode >= CFA_ADVANCE_LOC1 && opcode <= CFA_ADVANCE_LOC4)
			next += reader_integer(bytes, 1U << (opcode - CFA_ADVANCE_LOC1)) *
				program->code_factor;
		else if (opcode == CFA_SET_LOC)
			next = reader_u32(bytes) & ~1U;
		else
			run_state_opcode(program, opcode);
		if (next > program->address)
			return (uint32_t)MIN(next, program->end);
	}
	return program->end;
}

static struct reader next_entry(struct reader *section)
{
	uint32_t size = reader_u32(section);
	const uint8_t *bytes = reader_bytes(section, size);

	return reader_of(bytes, bytes ? size : 0);
}

static bool run_cie(struct reader section, uint32_t offset, struct program *program)
{
	reader_bytes(&section, offset);
	struct reader cie = next_entry(&section);

	if (cie.left > MAX_CIE_SIZE || reader_u32(&cie) != CIE_ID)
		return false;
	uint8_t version = reader_u8(&cie);
	const char *augmentation = reader_string(&cie);

	/* "S" marks a signal frame and adds no fields. */
	if ((version != 1 && version != 3 && version != 4) ||
	    (*augmentation && strcmp(augmentation, "S") != 0))
		return false;
	/* An address size of 4, and no segment selectors. */
	if (version == 4 && reader_u16(&cie) != 4)
		return false;
	*program = (struct program){ .code_factor = read_unsigned(&cie) };
	program->data_factor = read_signed(&cie);
	program->return_column = version == 1 ? reader_u8(&cie) : read_unsigned(&cie);
	program->rule.cfa_register = NO_REGISTER;
	program->rule.return_register = core_register(program->return_column);
	program->bytes = cie;
	run_row(program);
	program->initial = program->rule;
	return !program->bytes.failed;
}

static bool is_usable(const struct table_rule *rule)
{
	return rule->cfa_register != NO_REGISTER && rule->saved[0] != TABLE_LOST &&
	       (rule->return_register < ARM_PC || rule->return_register == TABLE_NO_RETURN);
}

static bool run_fde(struct program *program, struct reader fde, debug_frame_row *row, void *context)
{
	uint32_t start = reader_u32(&fde) & ~1U, size = reader_u32(&fde);

	/* The linker leaves the entries of discarded functions at address 0. */
	if (fde.failed || !start || !size || size > UINT32_MAX - start)
		return true;
	program->bytes = fde;
	program->address = start;
	program->end = start + size;
	while (program->address < program->end) {
		uint32_t next = run_row(program);

		if (program->bytes.failed)
			break;
		if (!row(context, program->address,
			 is_usable(&program->rule) ? &program->rule : NULL))
			return false;
		program->address = next;
	}
	return row(context, program->address, NULL);
}

bool debug_frame_parse(const uint8_t *section, size_t size, debug_frame_row *row, void *context)
{
	struct reader entries = reader_of(section, size);

	while (entries.left) {
		struct reader entry = next_entry(&entries);
		uint32_t cie = reader_u32(&entry);
		struct program program;

		if (!entry.failed && cie != CIE_ID &&
		    run_cie(reader_of(section, size), cie, &program) &&
		    !run_fde(&program, entry, row, context))
			return false;
	}
	return true;
}

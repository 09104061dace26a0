#include "symbols/line_table.h"

#include <dwarf.h>

struct line_program {
	struct line_table *table;
	struct reader code;
	uint8_t address_step, line_range, first_special;
	int8_t line_base;
	const uint8_t *operand_counts;

	struct line_row row;
	size_t sequence_start; /* in the table */
	bool is_dropped;
};

static bool read_header(struct line_program *program, struct reader bytes)
{
	uint64_t length = reader_u32(&bytes);
	size_t offset_size = length == UINT32_MAX ? 8 : 4;

	if (offset_size == 8)
		length = reader_u64(&bytes);
	program->code = reader_part(&bytes, length);

	unsigned version = reader_u16(&program->code);

	reader_bytes(&program->code, version >= 5 ? 2 : 0); /* the sizes of addresses */

	uint64_t header_size = reader_integer(&program->code, offset_size);
	struct reader header = reader_part(&program->code, header_size);

	program->address_step = reader_u8(&header);
	reader_bytes(&header, version >= 4 ? 2 : 1); /* VLIW, and whether rows are statements */
	program->line_base = (int8_t)reader_u8(&header);
	program->line_range = reader_u8(&header);
	program->first_special = reader_u8(&header);
	program->operand_counts = reader_bytes(&header, program->first_special - 1U);
	return !header.failed && program->line_range && version >= 2 && version <= 5;
}

static void begin_sequence(struct line_program *program)
{
	program->row = (struct line_row){ .file = 1, .line = 1 };
	program->sequence_start = program->table->rows.count;
	program->is_dropped = false;
}

/* Of a sequence's rows for one address, only the last has any code. */
static void add_row(struct line_program *program)
{
	struct line_table *table = program->table;

	if (table->rows.count > program->sequence_start &&
	    table->rows.items[table->rows.count - 1].address == program->row.address)
		table->rows.count--;
	program->row.order = (uint32_t)table->rows.count;
	if (!program->is_dropped && !vec_push(&table->rows, program->row))
		reader_fail(&program->code);
	program->row.discriminator = 0;
}

static int64_t take_signed_leb(struct reader *code)
{
	size_t left = code->left;
	uint64_t value = reader_varint(code);
	size_t width = 7 * (left - code->left);

	if (width && width < 64 && value >> (width - 1))
		value |= UINT64_MAX << width;
	return (int64_t)value;
}

static void run_extended(struct line_program *program)
{
	struct reader operands = reader_blob(&program->code);

	switch (reader_u8(&operands)) {
	case DW_LNE_end_sequence:
		program->row.ends_sequence = true;
		add_row(program);
		begin_sequence(program);
		break;
	case DW_LNE_set_address:
		program->row.address = reader_integer(&operands, MIN(operands.left, 8));
		program->is_dropped |= is_dropped_address(program->row.address);
		break;
	case DW_LNE_set_discriminator:
		program->row.discriminator = (uint32_t)reader_varint(&operands);
		break;
	default:
		break;
	}
}

static void advance(struct line_program *program, uint64_t steps)
{
	program->row.address += steps * program->address_step;
}

static void run_standard(struct line_program *program, unsigned opcode)
{
	struct reader *code = &program->code;

	switch (opcode) {
	case DW_LNS_copy:
		add_row(program);
		break;
	case DW_LNS_advance_pc:
		advance(program, reader_varint(code));
		break;
	case DW_LNS_advance_line:
		program->row.line += (uint32_t)take_signed_leb(code);
		break;
	case DW_LNS_set_file:
		program->row.file = (uint32_t)reader_varint(code);
		break;
	case DW_LNS_const_add_pc:
		advance(program, (255U - program->first_special) / program->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		program->row.address += reader_u16(code);
		break;
	default:
		for (unsigned i = 0; i < program->operand_counts[opcode - 1]; i++)
			reader_varint(code);
	}
}

static void run_special(struct line_program *program, unsigned number)
{
	advance(program, number / program->line_range);
	program->row.line += (uint32_t)program->line_base + number % program->line_range;
	add_row(program);
}

/* One sequence may begin where another ends. */
static int compare_rows(const void *left, const void *right)
{
	const struct line_row *a = left, *b = right;

	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	return COMPARE(b->ends_sequence, a->ends_sequence) ?: COMPARE(a->order, b->order);
}

void line_table_read(struct line_table *table, struct reader unit)
{
	struct line_program program = { .table = table };

	if (!read_header(&program, unit))
		return;
	begin_sequence(&program);
	while (program.code.left) {
		unsigned opcode = reader_u8(&program.code);

		if (!opcode)
			run_extended(&program);
		else if (opcode < program.first_special)
			run_standard(&program, opcode);
		else
			run_special(&program, opcode - program.first_special);
	}
	table->rows.count = program.sequence_start;
	vec_sort(&table->rows, compare_rows);
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t address)
{
	const struct line_row *row = vec_floor(&table->rows, address, address);

	return row && !row->ends_sequence ? row : NULL;
}

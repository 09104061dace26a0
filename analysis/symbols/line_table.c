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
	bool is_dropped, is_statement, starts_as_statement;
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
	reader_bytes(&header, version >= 4 ? 1 : 0); /* for VLIW */
	program->starts_as_statement = reader_u8(&header);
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
	program->is_statement = program->starts_as_statement;
}

/* Of a sequence's rows for one address, only the last has any code. */
static void add_row(struct line_program *program)
{
	struct line_table *table = program->table;

	if (table->rows.count > program->sequence_start &&
	    table->rows.items[table->rows.count - 1].address == program->row.address)
		table->rows.count--;
	if (!program->is_dropped && !vec_push(&table->rows, program->row))
		reader_fail(&program->code);
	if (!program->is_dropped && program->is_statement && table->keeps_statements &&
	    !vec_push(&table->statements, program->row))
		reader_fail(&program->code);
	program->row.discriminator = 0;
}

static void end_sequence(struct line_program *program)
{
	struct line_table *table = program->table;
	struct line_sequence sequence = { .end = program->row.address,
					  .first_row = (uint32_t)program->sequence_start,
					  .row_count = (uint32_t)(table->rows.count -
								  program->sequence_start) };

	if (sequence.row_count) {
		sequence.start = table->rows.items[sequence.first_row].address;
		if (sequence.start < sequence.end && !vec_push(&table->sequences, sequence))
			reader_fail(&program->code);
	}
	begin_sequence(program);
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
		end_sequence(program);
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
	case DW_LNS_set_column:
		program->row.column = (uint32_t)reader_varint(code);
		break;
	case DW_LNS_negate_stmt:
		program->is_statement = !program->is_statement;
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

static int compare_sequences(const void *left, const void *right)
{
	const struct line_sequence *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(b->first_row, a->first_row);
}

static int compare_rows(const void *left, const void *right)
{
	const struct line_row *a = left, *b = right;

	return COMPARE(a->address, b->address) ?: COMPARE(a->line, b->line) ?: COMPARE(a->column, b->column);
}

void line_table_free(struct line_table *table)
{
	vec_free(&table->rows);
	vec_free(&table->sequences);
	vec_free(&table->statements);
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
	vec_sort(&table->sequences, compare_sequences);
	vec_sort(&table->statements, compare_rows);
}

/* A function's first row is at its declaration or a little below. One above it wraps round. */
static uint32_t distance_below(const struct line_table *table, const struct line_sequence *sequence,
			       unsigned function_line)
{
	return table->rows.items[sequence->first_row].line - function_line;
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t address,
				       unsigned function_line)
{
	const struct line_sequence *best = vec_floor(&table->sequences, start, address);

	if (!best)
		return NULL;
	for (const struct line_sequence *other = best;
	     other > table->sequences.items && other[-1].start == best->start;) {
		other--;
		if (address < other->end &&
		    (address >= best->end || distance_below(table, other, function_line) <
						     distance_below(table, best, function_line)))
			best = other;
	}
	if (address >= best->end)
		return NULL;
	return array_floor(&table->rows.items[best->first_row], best->row_count,
			   sizeof(struct line_row), offsetof(struct line_row, address), address);
}

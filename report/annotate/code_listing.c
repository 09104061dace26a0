/* The function's instructions in address order, each run of them under the line that it is from. */
#include <inttypes.h>

#include "annotate/literals.h"
#include "annotate/rows.h"
#include "code/code.h"
#include "symbols/demangle.h"

/* Bounds what is listed behind the last instruction, where a symbol's size is nonsense. */
#define MAX_POOL_SIZE 8192

struct lister {
	struct annotation *annotation;
	struct annotated_function *function;
	struct code *code;
	struct buffer text;

	uint64_t start, end; /* of the symbol */
	uint64_t listed_until;
	size_t next_hit;
	bool is_own_symbol, is_in_other_code, was_stopped;
	struct origin origin;	      /* of the last instruction */
	VEC(struct literal) literals; /* sorted */
};

static void lister_free(struct lister *lister)
{
	code_free(lister->code);
	buffer_free(&lister->text);
	vec_free(&lister->literals);
}

static void add_row(struct lister *lister, struct annotation_row row)
{
	rows_add(lister->annotation, &lister->function->code, row);
}

static uint64_t read_integer(const struct lister *lister, uint64_t address, size_t size)
{
	const struct elf_file *program = binary_files(lister->function->binary)->program;
	uint64_t offset, value = 0;

	if (elf_file_offset_of(program, address, &offset))
		elf_file_read(program, offset, &value, size);
	return le64toh(value);
}

/* Adds a row with the lister's text, and with the samples of its bytes. */
static void add_bytes(struct lister *lister, enum row_kind kind, uint64_t address, size_t size)
{
	const struct annotated_function *function = lister->function;
	struct annotation_row row = { kind, .address = address,
				      .text = annotation_add_string(lister->annotation,
								    buffer_text(&lister->text)) };

	lister->listed_until = address + size;
	while (lister->next_hit < function->hits.count &&
	       function->hits.items[lister->next_hit].address < lister->listed_until)
		amount_add(&row.amount, function->hits.items[lister->next_hit++].amount);
	if (kind == ROW_INSTRUCTION && lister->origin.length) {
		row.depth = (unsigned)lister->origin.length - 1;
		row.place = lister->origin.places[row.depth];
	}
	if (row.amount.samples || !lister->is_in_other_code)
		add_row(lister, row);
}

static size_t widest_datum(uint64_t address, uint64_t left)
{
	if (address % 4 == 0 && left >= 4)
		return 4;
	return address % 2 == 0 && left >= 2 ? 2 : 1;
}

static void add_data_until(struct lister *lister, uint64_t end)
{
	static const char *const names[] = { [1] = ".byte", [2] = ".short", [4] = ".word" };

	for (uint64_t address; (address = lister->listed_until) < end;) {
		uint64_t left = end - address;
		size_t size = widest_datum(address, left);

		lister->text.count = 0;
		buffer_printf(&lister->text, "%s 0x%0*" PRIx64, names[size], (int)size * 2,
			      read_integer(lister, address, size));
		add_bytes(lister, ROW_DATA, address, size);
	}
}

/* Shows the levels of inlining that differ from the last instruction's. */
static void follow_origin(struct lister *lister, uint64_t address)
{
	bool was_in_other_code = lister->is_in_other_code;
	struct origin origin;
	size_t same = 0;

	origin_find(lister->annotation, lister->function, address, &origin);
	lister->is_in_other_code = !origin.length && !lister->is_own_symbol;
	if (lister->is_in_other_code && !was_in_other_code)
		add_row(lister, (struct annotation_row){ .kind = ROW_GAP });
	while (same < MIN(origin.length, lister->origin.length) &&
	       !memcmp(&origin.places[same], &lister->origin.places[same], sizeof(*origin.places)))
		same++;
	if (same && same == origin.length && same < lister->origin.length)
		same--;
	for (; same < origin.length; same++)
		add_row(lister, (struct annotation_row){
					ROW_ORIGIN, (unsigned)same, origin.places[same],
					.text = annotation_line_text(lister->annotation,
								     origin.places[same]) });
	lister->origin = origin;
}

static void name_target(struct lister *lister, uint64_t target)
{
	const struct symbol *symbol = target ? code_symbol(lister->code, target) : NULL;

	if (!symbol || (target > lister->start && target < lister->end))
		return;
	buffer_printf(&lister->text, "  <%s", demangle(&lister->annotation->scratch, symbol->name));
	if (target > symbol->start)
		buffer_printf(&lister->text, "+0x%" PRIx64, target - symbol->start);
	buffer_printf(&lister->text, ">");
}

/* A stripped file has no symbols that mark its pools, but the loads that read them come first. */
static void note_literal(struct lister *lister, const struct instruction *instruction)
{
	uint16_t halfword = (uint16_t)read_integer(lister, instruction->address, 2);
	struct literal literal;

	if (!literal_of(instruction, buffer_text(&lister->text), halfword, &literal))
		return;

	struct literal *place = vec_insert_sorted(&lister->literals, start, literal.start);
	size_t size = (size_t)MIN(literal.end - literal.start, sizeof(uint64_t));

	lister->annotation->failed |= !place;
	if (place)
		*place = literal;
	if (instruction->flow != FLOW_JUMP)
		buffer_printf(&lister->text, "  ; =0x%" PRIx64,
			      read_integer(lister, literal.start, size));
}

/* Lists what is known to be data from here on. True if there is any. */
static bool add_literals(struct lister *lister)
{
	uint64_t before = lister->listed_until;

	for (const struct literal *next;
	     (next = vec_floor(&lister->literals, start, lister->listed_until)) &&
	     MIN(next->end, lister->end) > lister->listed_until;)
		add_data_until(lister, MIN(next->end, lister->end));
	return lister->listed_until > before;
}

/* It stops before data, which could put the decoder out of step or inside an IT block. */
static bool add_instruction(void *context, const struct instruction *instruction,
			    struct decoder *decoder)
{
	struct lister *lister = context;

	add_data_until(lister, instruction->address);
	follow_origin(lister, instruction->address);
	lister->text.count = 0;
	buffer_printf(&lister->text, "%s", decoder_text(decoder));
	if (code_is_arm32(lister->code) && strstr(buffer_text(&lister->text), "[pc"))
		note_literal(lister, instruction);
	name_target(lister, instruction->target);
	add_bytes(lister, ROW_INSTRUCTION, instruction->address, instruction->size);
	lister->was_stopped = add_literals(lister);
	return !lister->was_stopped;
}

static void list_symbol(struct lister *lister, const struct symbol *symbol)
{
	struct annotation *annotation = lister->annotation;
	uint32_t own = lister->function->name, name = own, text = own;

	if (symbol->name) {
		struct source_location named = { .function = symbol->name,
						 .is_verbatim = binary_has_go_code(
							 lister->function->binary) };

		name = annotation_add_string(annotation,
					     shown_function(&annotation->scratch, &named));
		text = annotation_add_string(annotation, symbol->name);
	}
	add_row(lister, (struct annotation_row){ ROW_SYMBOL, .place.function = name,
						 .address = symbol->start, .text = text });
	lister->start = lister->listed_until = symbol->start;
	lister->end = symbol->end;
	lister->is_own_symbol = name == own;
	lister->is_in_other_code = !lister->is_own_symbol;
	lister->origin.length = lister->literals.count = 0;
	do {
		lister->was_stopped = false;
		annotation->failed |= !code_visit(lister->code, lister->listed_until, lister->end,
						  add_instruction, lister);
	} while (lister->was_stopped && lister->listed_until < lister->end);
	add_data_until(lister, MIN(lister->end, lister->listed_until + MAX_POOL_SIZE));
}

/* One that was found without symbols has no name. */
static bool find_function(struct lister *lister, uint64_t address, uint64_t offset,
			  struct symbol *found)
{
	const struct symbol *symbol = binary_symbol(lister->function->binary, address);
	struct found_function guessed;

	if (symbol) {
		*found = *symbol;
		return true;
	}
	if (!binary_guess_function(lister->function->binary, offset, &guessed))
		return false;
	*found = (struct symbol){ .start = address - (offset - guessed.start),
				  .end = address + (guessed.end - offset) };
	return code_set_mode(lister->code, found->start, guessed.is_thumb);
}

static void list_address(struct lister *lister, uint64_t address)
{
	lister->is_own_symbol = true;
	follow_origin(lister, address);
	lister->text.count = 0;
	add_bytes(lister, ROW_INSTRUCTION, address, 1);
}

bool list_code(struct annotation *annotation, struct annotated_function *function,
	       struct error *error)
{
	CLEANUP(lister_free)
	struct lister lister = { .annotation = annotation, .function = function };
	const struct elf_file *program = binary_files(function->binary)->program;
	bool is_complete = (lister.code = code_open(function->binary, error));

	while (lister.next_hit < function->hits.count) {
		size_t first = lister.next_hit;
		uint64_t address = function->hits.items[first].address, offset;
		struct symbol symbol;

		if (lister.code && elf_file_offset_of(program, address, &offset) &&
		    find_function(&lister, address, offset, &symbol) &&
		    symbol.start >= lister.listed_until)
			list_symbol(&lister, &symbol);
		if (lister.next_hit > first)
			continue;
		list_address(&lister, address);
		if (is_complete)
			is_complete = fail(
				error,
				"its code is in a kernel module or in no known function, and cannot be decoded");
	}
	rows_shorten(annotation, &function->code);
	return is_complete;
}

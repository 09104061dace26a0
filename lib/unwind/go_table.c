#include "unwind/go_table.h"

#define MAGIC_1_2 0xfffffffb
#define MAGIC_1_16 0xfffffffa
#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

enum {
	HEADER_WORDS = 8,      /* the offset of the first */
	MODULE_TEXT_WORD = 22, /* in runtime.moduledata */
	/* In a record, after its start. */
	NAME_FIELD = 0,
	DEPTH_FIELD = 12,
	FLAG_TOP_FRAME = 1,
	FLAG_WRITES_SP = 2,
	MAX_DEPTH_CHANGES = 4096,
	MAX_SEARCHED_BYTES = 16 << 20,
};

static uint64_t read_word(struct view *bytes, uint64_t offset, size_t size)
{
	uint64_t low = view_u32(bytes, offset);

	return size == 8 ? (uint64_t)view_u32(bytes, offset + 4) << 32 | low : low;
}

static uint64_t header_word(const struct go_table *table, struct view *bytes, uint64_t start,
			    unsigned number)
{
	return read_word(bytes, start + HEADER_WORDS + (uint64_t)number * table->word_size,
			 table->word_size);
}

/* For a header with no address: it needs a relocation, or is from Go 1.26 or later. */
static uint64_t text_start(const struct elf_file *file, struct view *bytes, size_t word_size)
{
	GElf_Shdr section;
	uint64_t start = 0;

	if (gelf_getshdr(elf_file_section(file, ".go.module"), &section))
		start = read_word(bytes, section.sh_offset + MODULE_TEXT_WORD * word_size,
				  word_size);
	/* The system's linker, which leaves an .init, puts other code before Go's. */
	if (!start && !elf_file_section(file, ".init") &&
	    gelf_getshdr(elf_file_section(file, ".text"), &section))
		start = section.sh_addr;
	return start;
}

static void find_parts(const struct elf_file *file, struct view *bytes, uint64_t start,
		       uint32_t magic, struct go_table *table)
{
	unsigned first_offset = 2;

	table->entry_size = table->word_size;
	if (magic == MAGIC_1_2) {
		table->index = start + HEADER_WORDS + table->word_size;
		table->records = table->names = table->value_tables = start;
		return;
	}
	if (magic != MAGIC_1_16) {
		table->entry_size = 4;
		table->flags_offset = magic == MAGIC_1_18 ? 37 : 41;
		table->text = header_word(table, bytes, start, first_offset++)
				      ?: text_start(file, bytes, table->word_size);
	}
	table->names = start + header_word(table, bytes, start, first_offset);
	table->value_tables = start + header_word(table, bytes, start, first_offset + 3);
	table->index = table->records = start + header_word(table, bytes, start, first_offset + 4);
}

static bool open_at(const struct elf_file *file, struct view *bytes, uint64_t start,
		    struct go_table *table)
{
	uint32_t magic = view_u32(bytes, start);

	if (magic != MAGIC_1_2 && magic != MAGIC_1_16 && magic != MAGIC_1_18 && magic != MAGIC_1_20)
		return false;

	uint32_t sizes = view_u32(bytes, start + 4);
	struct go_table found = { .instruction_unit = (uint8_t)(sizes >> 16),
				  .word_size = (uint8_t)(sizes >> 24) };

	if (sizes & 0xffff || !found.instruction_unit ||
	    (found.word_size != 4 && found.word_size != 8))
		return false;
	find_parts(file, bytes, start, magic, &found);
	if (found.flags_offset && !found.text)
		return false;

	uint64_t count = header_word(&found, bytes, start, 0), size = elf_file_size(file), offset;

	if (!count || found.index > size || count > (size - found.index) / 2 / found.entry_size ||
	    !elf_file_offset_of(file, go_table_function(&found, bytes, 0).start, &offset))
		return false;
	found.function_count = (uint32_t)count;
	*table = found;
	return true;
}

bool go_table_open(const struct elf_file *file, struct view *bytes, struct go_table *table)
{
	Elf_Scn *section = elf_file_section(file, ".gopclntab")
				   ?: elf_file_section(file, ".data.rel.ro.gopclntab");
	GElf_Shdr header;

	*table = (struct go_table){ 0 };
	if (gelf_getshdr(section, &header))
		return header.sh_type != SHT_NOBITS &&
		       open_at(file, bytes, header.sh_offset, table);
	/* The system's linker merges it into other data, in a position-independent program. */
	if (!elf_file_section(file, ".go.buildinfo") ||
	    !gelf_getshdr(elf_file_section(file, ".data.rel.ro"), &header))
		return false;
	for (uint64_t at = 0; at < MIN(header.sh_size, MAX_SEARCHED_BYTES); at += 4)
		if (open_at(file, bytes, header.sh_offset + at, table))
			return true;
	return false;
}

/* The index holds a start and a record's offset for each function, and then the last one's end. */
static uint64_t index_entry(const struct go_table *table, struct view *bytes, uint64_t number)
{
	return read_word(bytes, table->index + number * table->entry_size, table->entry_size);
}

struct go_function go_table_function(const struct go_table *table, struct view *bytes,
				     uint32_t number)
{
	uint64_t first = 2 * (uint64_t)number;

	return (struct go_function){ table->text + index_entry(table, bytes, first),
				     table->text + index_entry(table, bytes, first + 2),
				     table->records + index_entry(table, bytes, first + 1) };
}

bool go_table_find(const struct go_table *table, struct view *bytes, uint64_t address,
		   struct go_function *function)
{
	uint32_t low = 0, high = table->function_count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (table->text + index_entry(table, bytes, 2 * (uint64_t)middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;
	*function = go_table_function(table, bytes, low - 1);
	return address < function->end;
}

static uint32_t field_of(const struct go_table *table, struct view *bytes,
			 const struct go_function *function, unsigned field)
{
	return view_u32(bytes, function->record + table->entry_size + field);
}

void go_function_name(const struct go_table *table, struct view *bytes,
		      const struct go_function *function, char *name, size_t size)
{
	uint64_t start = table->names + field_of(table, bytes, function, NAME_FIELD);
	size_t length = 0;

	for (; length + 1 < size; length++) {
		name[length] = (char)view_integer(bytes, start + length, 1);
		if (!name[length])
			break;
	}
	name[length] = '\0';
}

bool go_function_is_root(const struct go_table *table, struct view *bytes,
			 const struct go_function *function)
{
	static const char *const roots_without_flags[] = {
		"runtime.goexit",    "runtime.rt0_go",	    "runtime.mstart",
		"runtime.mcall",     "runtime.systemstack", "runtime.morestack",
		"runtime.gogo",	     "runtime.asmcgocall",  "runtime.sigtramp",
		"runtime.nanotime1", "runtime.walltime1",   "runtime.clone",
	};
	char name[24];

	if (table->flags_offset)
		return view_integer(bytes, function->record + table->flags_offset, 1) &
		       (FLAG_TOP_FRAME | FLAG_WRITES_SP);
	go_function_name(table, bytes, function, name, sizeof(name));
	for (size_t i = 0; i < ARRAY_SIZE(roots_without_flags); i++)
		if (!strcmp(name, roots_without_flags[i]))
			return true;
	return false;
}

static uint32_t take_varint(struct view *bytes, uint64_t *offset)
{
	uint32_t value = 0, byte = 0x80;

	for (unsigned shift = 0; shift < 32 && byte & 0x80; shift += 7) {
		byte = view_integer(bytes, (*offset)++, 1);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}

/* Pairs of a signed change and of the code's length for which the value then holds. */
bool go_function_depth(const struct go_table *table, struct view *bytes,
		       const struct go_function *function, uint64_t address, int32_t *depth)
{
	uint32_t place = field_of(table, bytes, function, DEPTH_FIELD), value = UINT32_MAX;
	uint64_t next = table->value_tables + place, end = function->start;

	for (unsigned i = 0; place && i < MAX_DEPTH_CHANGES; i++) {
		uint32_t change = take_varint(bytes, &next);

		if (!change && i)
			break;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		end += (uint64_t)take_varint(bytes, &next) * table->instruction_unit;
		if (address < end) {
			*depth = (int32_t)value;
			return value <= INT32_MAX / 2;
		}
	}
	return false;
}

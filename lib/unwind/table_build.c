#include "unwind/table_build.h"

#include "elf/compressed.h"
#include "unwind/debug_frame.h"

enum {
	LOOKUP_BITS = 16,
	MAX_RULES = 1 << (LOOKUP_BITS - 1),
};

struct row {
	uint32_t address;
	uint16_t rule;
};

struct builder {
	VEC(struct row) rows;
	VEC(struct table_rule) rules;
	uint16_t *lookup; /* a hash table of rule numbers plus one */
};

static void builder_release(struct builder *builder)
{
	vec_free(&builder->rows);
	vec_free(&builder->rules);
	free(builder->lookup);
}

static uint16_t hash_rule(const struct table_rule *rule)
{
	uint32_t hash = (uint32_t)rule->cfa_offset ^ (uint32_t)rule->cfa_register << 24;

	for (size_t i = 0; i < ARRAY_SIZE(rule->saved); i++)
		hash = hash * 0x9e3779b1 + (uint16_t)rule->saved[i];
	return (uint16_t)(hash * 0x9e3779b1 >> (32 - LOOKUP_BITS));
}

/* Rules past the limit are left to the code scan. */
static bool number_rule(struct builder *builder, const struct table_rule *rule, uint16_t *number)
{
	uint16_t at = hash_rule(rule);

	for (; builder->lookup[at]; at++) {
		*number = builder->lookup[at] - 1;
		if (*number < builder->rules.count &&
		    !memcmp(&builder->rules.items[*number], rule, sizeof(*rule)))
			return true;
	}
	*number = TABLE_NO_RULE;
	if (builder->rules.count == MAX_RULES)
		return true;
	*number = (uint16_t)builder->rules.count;
	builder->lookup[at] = *number + 1;
	return vec_push(&builder->rules, *rule);
}

static bool add_row(void *context, uint32_t address, const struct table_rule *rule)
{
	struct builder *builder = context;
	struct row row = { address, TABLE_NO_RULE };

	return (!rule || number_rule(builder, rule, &row.rule)) && vec_push(&builder->rows, row);
}

/* The start of a function comes before the end of the previous one, and so replaces it. */
static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return a->address != b->address ? COMPARE(a->address, b->address)
					: COMPARE(a->rule, b->rule);
}

static void sort_and_merge_rows(struct builder *builder)
{
	struct row previous = { 0, TABLE_NO_RULE };
	size_t kept = 0;

	vec_sort(&builder->rows, compare_rows);
	for (size_t i = 0; i < builder->rows.count; i++) {
		struct row row = builder->rows.items[i];

		if (row.address == previous.address)
			continue;
		if (row.rule != previous.rule)
			builder->rows.items[kept++] = row;
		previous = row;
	}
	builder->rows.count = kept;
}

static void write_table(const struct builder *builder, const struct build_id *id,
			struct buffer *table)
{
	buffer_bytes(table, TABLE_MAGIC, TABLE_MAGIC_SIZE);
	buffer_integer(table, TABLE_VERSION, 2);
	buffer_integer(table, EM_ARM, 2);
	buffer_integer(table, builder->rows.count, 4);
	buffer_integer(table, builder->rules.count, 4);
	buffer_integer(table, id->size, 4);
	buffer_bytes(table, id->bytes, sizeof(id->bytes));
	for (size_t i = 0; i < builder->rows.count; i++)
		buffer_integer(table, builder->rows.items[i].address, 4);
	for (size_t i = 0; i < builder->rows.count; i++)
		buffer_integer(table, builder->rows.items[i].rule, 2);
	for (size_t i = 0; i < builder->rules.count; i++) {
		const struct table_rule *rule = &builder->rules.items[i];

		buffer_integer(table, (uint32_t)rule->cfa_offset, 4);
		buffer_integer(table, rule->cfa_register, 1);
		buffer_integer(table, rule->return_register, 1);
		for (size_t column = 0; column < ARRAY_SIZE(rule->saved); column++)
			buffer_integer(table, (uint16_t)rule->saved[column], 2);
	}
}

static bool parse_compressed(Elf_Scn *section, struct builder *builder, struct error *error)
{
	bool is_plain =
		!gelf_getchdr(section, &(GElf_Chdr){ 0 }) || elf_compress(section, 0, 0) >= 0;
	Elf_Data *data = is_plain ? elf_getdata(section, NULL) : NULL;

	if (!data || !data->d_buf)
		return fail(error, "cannot uncompress .debug_frame: %s", elf_errmsg(-1));
	return debug_frame_parse(data->d_buf, data->d_size, add_row, builder) || fail_memory(error);
}

/* Not through libelf, which would keep the bytes for as long as the file is open. */
static bool parse_plain(const struct elf_file *file, const GElf_Shdr *header,
			struct builder *builder, struct error *error)
{
	size_t size = (size_t)header->sh_size;
	CLEANUP(freep) uint8_t *bytes = malloc(size);

	if (bytes && elf_file_read(file, header->sh_offset, bytes, size) != size)
		return fail(error, "the file ends inside .debug_frame");
	return (bytes && debug_frame_parse(bytes, size, add_row, builder)) || fail_memory(error);
}

static bool parse_section(const struct elf_file *file, size_t max_size, struct builder *builder,
			  struct error *error)
{
	/* A handle of its own, because uncompressing changes the section and keeps it in memory. */
	CLEANUP(elf_file_freep) struct elf_file *copy = NULL;
	Elf_Scn *section = elf_file_section(file, ".debug_frame");
	GElf_Chdr compression;
	GElf_Shdr header;

	if (!section || !gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS ||
	    !header.sh_size)
		return fail(error, "no .debug_frame; use a build made with -g, or its debug file");
	if (header.sh_size > max_size)
		return fail(error, ".debug_frame is too large");
	builder->lookup = calloc(1 << LOOKUP_BITS, sizeof(*builder->lookup));
	if (!builder->lookup)
		return fail_memory(error);
	if (!(header.sh_flags & SHF_COMPRESSED))
		return parse_plain(file, &header, builder, error);
	copy = elf_file_reopen(file, error);
	if (!copy)
		return false;
	section = elf_file_section(copy, ".debug_frame");
	if (!section || !elf_file_load_section(copy, section) ||
	    !gelf_getchdr(section, &compression) || compression.ch_size > max_size)
		return fail(error, ".debug_frame is damaged or too large");
	return elf_section_unpack_zstd(copy, section, error) &&
	       parse_compressed(section, builder, error);
}

bool table_build(const struct elf_file *file, size_t max_section_size, struct buffer *table,
		 struct error *error)
{
	CLEANUP(builder_release) struct builder builder = { 0 };

	if (!parse_section(file, max_section_size, &builder, error))
		return false;
	if (!builder.rules.count)
		return fail(error, ".debug_frame describes no function");
	sort_and_merge_rows(&builder);
	write_table(&builder, elf_file_build_id(file), table);
	return !table->failed || fail_memory(error);
}

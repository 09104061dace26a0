#include "elf/symbol_table.h"

#include "elf/dynamic_symbols.h"

/* On top of a rank: the symbol has no size, so it reaches to the next one. */
#define UNSIZED 0x10000

struct symbol_table {
	VEC(struct symbol) symbols;
	bool is_sorted, is_whole;
	const struct wanted_addresses *wanted; /* or NULL for all */
};

struct symbol_table *symbol_table_new(void)
{
	return calloc(1, sizeof(struct symbol_table));
}

void symbol_table_free(struct symbol_table *table)
{
	if (!table)
		return;
	vec_free(&table->symbols);
	free(table);
}

void symbol_table_limit(struct symbol_table *table, const struct wanted_addresses *wanted)
{
	table->wanted = wanted;
}

static bool is_wanted(const struct symbol_table *table, uint64_t start, uint64_t size)
{
	if (!table->wanted)
		return true;

	const uint64_t *last = array_floor(table->wanted->sorted.items, table->wanted->sorted.count,
					   sizeof(*last), 0, start + size - 1);

	return size && last && *last >= start;
}

void symbol_table_add_one(struct symbol_table *table, struct symbol symbol)
{
	if (vec_push(&table->symbols, symbol))
		table->is_sorted = false;
}

/* The name that the programmer wrote: "malloc" before "__libc_malloc" and "__GI___libc_malloc". */
static unsigned rank_of(const GElf_Sym *symbol, const char *name)
{
	return (GELF_ST_BIND(symbol->st_info) == STB_LOCAL) * 0x1000 +
	       (unsigned)MIN(strspn(name, "_"), 15) * 0x100 + (unsigned)MIN(strlen(name), 0xff) +
	       (symbol->st_size ? 0 : UNSIZED);
}

/* Without them, the gap after a symbol with no size may hold other functions. */
static bool has_local_functions(Elf_Data *data)
{
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++)
		if (symbol.st_info == GELF_ST_INFO(STB_LOCAL, STT_FUNC))
			return true;
	return false;
}

static void add_section(struct symbol_table *table, const struct elf_file *file, Elf_Scn *section,
			const GElf_Shdr *header, size_t only_section)
{
	Elf *elf = elf_file_handle(file);
	Elf_Data *data = elf_getdata(section, NULL);
	uint64_t thumb_bit = elf_file_machine(file) == EM_ARM;
	bool is_whole = header->sh_type == SHT_SYMTAB && has_local_functions(data);
	GElf_Shdr home;
	GElf_Sym symbol;

	table->is_whole |= is_whole;
	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		uint64_t start = symbol.st_value & ~thumb_bit;

		if (!is_wanted(table, start, symbol.st_size))
			continue;

		const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
		int type = GELF_ST_TYPE(symbol.st_info);
		/* Assembly often leaves the type out; "$a", "$t", "$d" and "$x" only mark kinds of
		 * bytes. */
		bool is_label = type == STT_NOTYPE && header->sh_type == SHT_SYMTAB &&
				(symbol.st_size || GELF_ST_BIND(symbol.st_info) != STB_LOCAL ||
				 symbol.st_value == elf_file_entry(file));

		if (!name || !*name || *name == '$' ||
		    (type != STT_FUNC && type != STT_GNU_IFUNC && !is_label) ||
		    (only_section && symbol.st_shndx != only_section) ||
		    !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home) ||
		    !(home.sh_flags & SHF_EXECINSTR))
			continue;

		/* In a table that may lack the next function, only a size is believed. */
		uint64_t unsized_end = is_whole ? home.sh_addr + home.sh_size : start + 1;

		symbol_table_add_one(table, (struct symbol){ start,
							     symbol.st_size ? start + symbol.st_size
									    : unsized_end,
							     name, rank_of(&symbol, name) });
	}
}

static void add_dynamic(struct symbol_table *table, const struct elf_file *file, uint64_t max_bytes)
{
	uint64_t thumb_bit = elf_file_machine(file) == EM_ARM;
	struct dynamic_symbols found;
	GElf_Sym symbol;

	if (!dynamic_symbols_find(file, max_bytes, &found))
		return;
	for (int i = 0; gelf_getsym(found.symbols, i, &symbol); i++) {
		int type = GELF_ST_TYPE(symbol.st_info);
		uint64_t start = symbol.st_value & ~thumb_bit;

		if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF ||
		    symbol.st_name >= found.names->d_size)
			continue;

		const char *name = (const char *)found.names->d_buf + symbol.st_name;

		symbol_table_add_one(table, (struct symbol){ start, start + MAX(symbol.st_size, 1),
							     name, rank_of(&symbol, name) });
	}
}

static bool is_affordable(Elf *elf, const GElf_Shdr *symbols, uint64_t max_bytes)
{
	GElf_Shdr names;

	/* libelf would unpack compressed names, to any size. */
	return gelf_getshdr(elf_getscn(elf, symbols->sh_link), &names) &&
	       !(names.sh_flags & SHF_COMPRESSED) && symbols->sh_size <= max_bytes &&
	       names.sh_size <= max_bytes;
}

void symbol_table_add(struct symbol_table *table, const struct elf_file *file, uint64_t max_bytes)
{
	Elf *elf = elf_file_handle(file);
	GElf_Ehdr file_header;
	GElf_Shdr header;
	bool is_module = gelf_getehdr(elf, &file_header) && file_header.e_type == ET_REL;
	size_t only_section = is_module ? elf_ndxscn(elf_file_section(file, ".text")) : 0;

	/* A file has one table of each kind. */
	size_t tables_left = 2;

	if (!elf_nextscn(elf, NULL))
		add_dynamic(table, file, max_bytes);
	for (Elf_Scn *section = NULL; tables_left && (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) &&
		    (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM) &&
		    is_affordable(elf, &header, max_bytes) &&
		    elf_file_load_section(file, section) &&
		    elf_file_load_section(file, elf_getscn(elf, header.sh_link))) {
			add_section(table, file, section, &header, only_section);
			tables_left--;
		}
	}
}

bool symbol_table_is_whole(const struct symbol_table *table)
{
	return table->is_whole;
}

/* The best name of an address comes last, where a search for that address ends. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(b->rank, a->rank) ?: strcmp(b->name, a->name);
}

static void sort_and_clip(struct symbol_table *table)
{
	vec_sort(&table->symbols, compare_symbols);
	for (size_t i = 1; i < table->symbols.count; i++) {
		struct symbol *symbol = &table->symbols.items[i - 1];

		if (symbol->rank >= UNSIZED)
			symbol->end = MIN(symbol->end, symbol[1].start);
	}
	table->is_sorted = true;
}

const struct symbol *symbol_table_find(struct symbol_table *table, uint64_t address)
{
	if (!table->is_sorted)
		sort_and_clip(table);

	const struct symbol *nearest = vec_floor(&table->symbols, start, address);

	if (!nearest || (address < nearest->end && nearest->rank < UNSIZED))
		return nearest;
	/* A label inside a function, or a function inside another. */
	for (const struct symbol *outer = nearest;
	     outer > table->symbols.items && nearest - outer < 8;)
		if (address < (--outer)->end && outer->rank < UNSIZED)
			return outer;
	return address < nearest->end ? nearest : NULL;
}

const struct symbol *symbol_table_alias(const struct symbol_table *table,
					const struct symbol *symbol)
{
	return symbol > table->symbols.items && symbol[-1].start == symbol->start ? symbol - 1
										  : NULL;
}

void symbol_table_find_gap(struct symbol_table *table, uint64_t address, uint64_t *low,
			   uint64_t *high)
{
	if (!table->is_sorted)
		sort_and_clip(table);

	const struct symbol *before = vec_floor(&table->symbols, start, address);
	size_t next = before ? (size_t)(before - table->symbols.items) + 1 : 0;

	*low = before ? MIN(before->end, address) : 0;
	*high = next < table->symbols.count ? table->symbols.items[next].start : UINT64_MAX;
}

const struct symbol *symbol_table_find_name(const struct symbol_table *table, const char *name)
{
	vec_for_each(symbol, &table->symbols)
		if (!strcmp(symbol->name, name))
			return symbol;
	return NULL;
}

#include "symbols/plt.h"

#include "base/reader.h"

/* Not in musl's <elf.h>. */
#ifndef R_AARCH64_IRELATIVE
#define R_AARCH64_IRELATIVE 1032
#endif

struct slot {
	uint64_t address;
	const char *name;
};

struct slots {
	VEC(struct slot) all;
};

/* What a decoder makes of the code at an address; a size of 0 means no entry starts there. */
struct entry {
	uint64_t slot, size;
};

void name_pool_free(struct name_pool *pool)
{
	vec_for_each(name, &pool->names)
		free(*name);
	vec_free(&pool->names);
}

static bool get_relocation(Elf_Data *data, bool has_addend, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (has_addend)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){ plain.r_offset, plain.r_info, 0 };
	return true;
}

static unsigned indirect_relocation(unsigned machine)
{
	if (machine == EM_ARM)
		return R_ARM_IRELATIVE;
	return machine == EM_X86_64 ? R_X86_64_IRELATIVE : R_AARCH64_IRELATIVE;
}

/* A function that is chosen at start-up, as memcpy is, has the name of the code that chooses. */
static const char *indirect_name(struct symbol_table *table, const struct elf_file *file,
				 const GElf_Rela *relocation)
{
	unsigned machine = elf_file_machine(file);
	unsigned indirect = indirect_relocation(machine);
	uint64_t chooser = (uint64_t)relocation->r_addend, offset;
	uint32_t in_slot;

	if (GELF_R_TYPE(relocation->r_info) != indirect)
		return NULL;
	if (machine == EM_ARM && elf_file_offset_of(file, relocation->r_offset, &offset) &&
	    elf_file_read(file, offset, &in_slot, sizeof(in_slot)) == sizeof(in_slot))
		chooser = le32toh(in_slot) & ~1U;

	const struct symbol *symbol = symbol_table_find(table, chooser);

	return symbol && symbol->start == chooser ? symbol->name : NULL;
}

static void read_slots(struct symbol_table *table, const struct elf_file *file,
		       const char *section_name, struct slots *slots)
{
	Elf *elf = elf_file_handle(file);
	Elf_Scn *section = elf_file_section(file, section_name);
	GElf_Shdr header, symbols_header;
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (!gelf_getshdr(section, &header) ||
	    !gelf_getshdr(elf_getscn(elf, header.sh_link), &symbols_header))
		return;

	Elf_Data *data = elf_getdata(section, NULL),
		 *symbols = elf_getdata(elf_getscn(elf, header.sh_link), NULL);

	for (int i = 0; get_relocation(data, header.sh_type == SHT_RELA, i, &relocation); i++) {
		int number = (int)GELF_R_SYM(relocation.r_info);
		const char *name = number && gelf_getsym(symbols, number, &symbol)
					   ? elf_strptr(elf, symbols_header.sh_link, symbol.st_name)
					   : indirect_name(table, file, &relocation);

		if (name && *name &&
		    !vec_push(&slots->all, (struct slot){ relocation.r_offset, name }))
			return;
	}
}

/* [endbr64] [bnd] jmp *slot(%rip) */
static struct entry decode_x86_64(struct reader code, uint64_t address, uint64_t entry_size)
{
	size_t size = code.left;

	if (code.left >= 4 && !memcmp(code.next, "\xf3\x0f\x1e\xfa", 4))
		reader_u32(&code);
	if (code.left && *code.next == 0xf2)
		reader_u8(&code);
	if (reader_u16(&code) != 0x25ff)
		return (struct entry){ 0 };

	int32_t displacement = (int32_t)reader_u32(&code);

	return (struct entry){ address + (size - code.left) + (uint64_t)(int64_t)displacement,
			       entry_size };
}

static uint32_t arm_immediate(uint32_t instruction)
{
	uint32_t value = instruction & 0xff, rotation = (instruction >> 8 & 0xf) * 2;

	return rotation ? value >> rotation | value << (32 - rotation) : value;
}

static struct entry decode_arm(struct reader code, uint64_t address)
{
	size_t size = code.left;
	uint32_t word = reader_u32(&code);

	/* GNU ld puts "bx pc" before an entry that Thumb code jumps to. */
	if ((word & 0xffff) == 0x4778)
		word = reader_u32(&code);

	uint32_t slot = (uint32_t)(address + (size - code.left) + 4);

	/* lld's long form: ldr ip, [pc, #4]; add ip, ip, pc; ldr pc, [ip]; .word */
	if (word == 0xe59fc004 && reader_u32(&code) == 0xe08cc00f &&
	    reader_u32(&code) == 0xe59cf000) {
		slot += 4 + reader_u32(&code);
		return (struct entry){ slot, size - code.left };
	}
	/* add ip, pc, #a; add ip, ip, #b once or twice; ldr pc, [ip, #c]! */
	if ((word & 0xfffff000) != 0xe28fc000)
		return (struct entry){ 0 };
	do
		slot += arm_immediate(word);
	while (((word = reader_u32(&code)) & 0xfffff000) == 0xe28cc000);
	return (word & 0xfffff000) == 0xe5bcf000
		       ? (struct entry){ slot + (word & 0xfff), size - code.left }
		       : (struct entry){ 0 };
}

/* [bti c] adrp x16, page; ldr x17, [x16, #offset]; add x16, x16, #offset; br x17 */
static struct entry decode_aarch64(struct reader code, uint64_t address)
{
	uint32_t adrp = reader_u32(&code);
	uint64_t lead = adrp == 0xd503245f ? 4 : 0;

	if (lead)
		adrp = reader_u32(&code);

	uint32_t load = reader_u32(&code);
	uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);

	if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return (struct entry){ 0 };
	pages = (pages ^ 0x100000) - 0x100000;
	return (struct entry){ (((address + lead) >> 12) + pages) * 4096 + (load >> 10 & 0xfff) * 8,
			       lead + 16 };
}

static void add_entry(struct symbol_table *table, const struct slots *slots, uint64_t address,
		      struct entry entry, struct name_pool *pool)
{
	const struct slot *slot = vec_floor(&slots->all, address, entry.slot);
	char *name;

	if (!slot || slot->address != entry.slot ||
	    !vec_reserve(&pool->names, pool->names.count + 1) ||
	    asprintf(&name, "%s@plt", slot->name) < 0)
		return;
	pool->names.items[pool->names.count++] = name;
	symbol_table_add_one(
		table,
		(struct symbol){ .start = address, .end = address + entry.size, .name = name });
}

static void add_section(struct symbol_table *table, const struct elf_file *file, const char *name,
			const struct slots *slots, struct name_pool *pool)
{
	Elf_Scn *section = elf_file_section(file, name);
	Elf_Data *data = elf_getdata(section, NULL);
	unsigned machine = elf_file_machine(file);
	GElf_Shdr header;

	if (!data || !data->d_buf || !gelf_getshdr(section, &header))
		return;

	/* A static program's section gives no size for its entries, but is aligned to it. */
	uint64_t x86_step = (header.sh_entsize ?: header.sh_addralign) == 8 ? 8 : 16;
	uint64_t step = machine == EM_X86_64 ? x86_step : 4;

	for (uint64_t at = 0; at < data->d_size;) {
		struct reader code =
			reader_of((const uint8_t *)data->d_buf + at, data->d_size - (size_t)at);
		uint64_t address = header.sh_addr + at;
		struct entry entry = machine == EM_X86_64 ? decode_x86_64(code, address, step)
				     : machine == EM_ARM  ? decode_arm(code, address)
							  : decode_aarch64(code, address);

		if (entry.size)
			add_entry(table, slots, address, entry, pool);
		at += entry.size ?: step;
	}
}

static int compare_slots(const void *left, const void *right)
{
	return COMPARE(((const struct slot *)left)->address, ((const struct slot *)right)->address);
}

void plt_add_symbols(struct symbol_table *table, const struct elf_file *file,
		     struct name_pool *pool)
{
	static const char *const relocations[] = { ".rel.plt", ".rela.plt", ".rel.dyn",
						   ".rela.dyn" };
	static const char *const code[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	struct slots slots = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(relocations); i++)
		read_slots(table, file, relocations[i], &slots);
	vec_sort(&slots.all, compare_slots);
	for (size_t i = 0; i < ARRAY_SIZE(code); i++)
		add_section(table, file, code[i], &slots, pool);
	vec_free(&slots.all);
}

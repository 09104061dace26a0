/* On the 64-bit machines, compilers describe every function for the unwinder, and strip keeps that.
 */
#include <dwarf.h>

#include "symbols/starts.h"

/* What every toolchain for these machines uses for an address, outside the large code model. */
#define RELATIVE_WORD (DW_EH_PE_pcrel | DW_EH_PE_sdata4)

static uint32_t read_u32(const struct elf_file *file, uint64_t offset)
{
	uint32_t word = 0;

	elf_file_read(file, offset, &word, sizeof(word));
	return le32toh(word);
}

/* With no section headers, its index leads to it, and a length of 0 ends it. */
static bool find_section(const struct elf_file *file, GElf_Shdr *section)
{
	GElf_Phdr index;

	if (gelf_getshdr(elf_file_section(file, ".eh_frame"), section))
		return section->sh_type != SHT_NOBITS;
	if (!elf_file_segment(file, PT_GNU_EH_FRAME, &index) ||
	    (read_u32(file, index.p_offset) >> 8 & 0xff) != RELATIVE_WORD)
		return false;
	section->sh_addr =
		index.p_vaddr + 4 + (uint64_t)(int32_t)read_u32(file, index.p_offset + 4);
	if (!elf_file_offset_of(file, section->sh_addr, &section->sh_offset))
		return false;
	section->sh_size = elf_file_size(file) - section->sh_offset;
	return true;
}

/* `common` is what follows the length of a CIE. */
static bool has_relative_addresses(struct reader common)
{
	reader_bytes(&common, 5); /* its ID and its version */

	const char *augmentation = reader_string(&common);

	if (*augmentation != 'z')
		return false;
	for (int i = 0; i < 4; i++) /* two factors, the return register and a length */
		reader_varint(&common);
	while (*++augmentation) {
		if (*augmentation == 'R')
			return reader_u8(&common) == RELATIVE_WORD;
		if (*augmentation == 'L')
			reader_u8(&common);
		if (*augmentation == 'P')
			reader_bytes(&common, (reader_u8(&common) & 7) == DW_EH_PE_udata4 ? 4 : 8);
	}
	return false;
}

void eh_frame_starts(const struct elf_file *program, struct found_functions *found)
{
	GElf_Shdr section;

	if (!find_section(program, &section) || section.sh_size > elf_file_size(program))
		return;

	CLEANUP(freep) uint8_t *bytes = malloc((size_t)section.sh_size + 1);
	size_t size =
		bytes ? elf_file_read(program, section.sh_offset, bytes, (size_t)section.sh_size)
		      : 0;
	struct reader rest = reader_of(bytes, size);

	for (uint32_t length; (length = reader_u32(&rest));) {
		size_t at = size - rest.left;
		struct reader entry = reader_part(&rest, length);
		uint32_t back = reader_u32(&entry);
		uint64_t address = section.sh_addr + at + 4 + (uint64_t)(int32_t)reader_u32(&entry);
		uint32_t code_size = reader_u32(&entry);
		struct found_function function = { 0 };

		if (entry.failed || back < 4 || back > at ||
		    !has_relative_addresses(reader_of(bytes + at - back + 4, back - 4)) ||
		    !elf_file_offset_of(program, address, &function.start))
			continue;
		function.end = function.start + code_size;
		if (!vec_push(&found->all, function))
			return;
	}
}

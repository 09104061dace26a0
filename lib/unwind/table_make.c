#include "unwind/table_make.h"

#include "unwind/table_build.h"

enum {
	MAX_SECTION_SIZE = 256 << 20
};

bool unwind_table_make(const struct elf_file *file, struct buffer *table, struct error *error)
{
	GElf_Phdr segment;

	if (elf_file_machine(file) != EM_ARM)
		return fail(error, "not a 32-bit ARM file; other machines need no unwind table");
	if (!elf_file_segment(file, PT_LOAD, &segment))
		return fail(error, "not a linked program or library");
	if (!elf_file_build_id(file)->size)
		return fail(error, "no build ID to find the table by; link with -Wl,--build-id");
	return table_build(file, MAX_SECTION_SIZE, table, error);
}

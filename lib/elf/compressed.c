#include "elf/compressed.h"

#include <zstd.h>

#define COMPRESSION_ZSTD 2
/* DWARF shrinks to about a fifth. */
#define MAX_RATIO 1000

bool elf_section_unpack_zstd(const struct elf_file *file, Elf_Scn *section, struct error *error)
{
	size_t skipped = gelf_fsize(elf_file_handle(file), ELF_T_CHDR, 1, EV_CURRENT);
	GElf_Chdr compression;
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header) || !gelf_getchdr(section, &compression) ||
	    compression.ch_type != COMPRESSION_ZSTD)
		return true;
	if (compression.ch_size / MAX_RATIO > header.sh_size || compression.ch_size >= SIZE_MAX)
		return fail(error, "a section that is compressed with zstd claims an absurd size");

	Elf_Data *data = elf_getdata(section, NULL);
	size_t size = (size_t)compression.ch_size;
	void *plain = elf_file_allocate(file, size);

	if (!plain)
		return fail_memory(error);
	if (ZSTD_decompress(plain, size, (const char *)data->d_buf + skipped,
			    data->d_size - skipped) != size)
		return fail(error, "a section that is compressed with zstd is damaged");
	data->d_buf = plain;
	data->d_size = size;
	data->d_type = ELF_T_BYTE;
	header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	header.sh_size = size;
	gelf_update_shdr(section, &header);
	return true;
}

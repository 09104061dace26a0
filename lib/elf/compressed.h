/* Sections that are compressed with zstd, which libelf reads only from elfutils 0.189 on. */
#pragma once

#include "elf/elf_file.h"

/*
 * Makes such a section a plain one for libelf and libdw, for as long as the file is open. True also
 * for a section that is not compressed so.
 */
bool elf_section_unpack_zstd(const struct elf_file *file, Elf_Scn *section, struct error *error);

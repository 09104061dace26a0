#include "elf/dynamic_symbols.h"

#include <endian.h>

#define MAX_DYNAMIC_SIZE 65536

/* Addresses, but for the size. */
struct dynamic_entries {
	uint64_t symbols, names, names_size, hash, gnu_hash;
};

static Elf_Data *get_chunk(const struct elf_file *file, uint64_t address, uint64_t size,
			   Elf_Type type)
{
	uint64_t offset;

	if (!size || size > elf_file_size(file) || !elf_file_offset_of(file, address, &offset) ||
	    !elf_file_load(file, offset, size))
		return NULL;
	return elf_getdata_rawchunk(elf_file_handle(file), (int64_t)offset, (size_t)size, type);
}

static struct dynamic_entries read_entries(const struct elf_file *file)
{
	struct dynamic_entries entries = { 0 };
	GElf_Phdr segment;
	GElf_Dyn entry;

	if (!elf_file_segment(file, PT_DYNAMIC, &segment) || segment.p_filesz > MAX_DYNAMIC_SIZE)
		return entries;

	Elf_Data *data = get_chunk(file, segment.p_vaddr, segment.p_filesz, ELF_T_DYN);

	for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
		if (entry.d_tag == DT_SYMTAB)
			entries.symbols = entry.d_un.d_ptr;
		else if (entry.d_tag == DT_STRTAB)
			entries.names = entry.d_un.d_ptr;
		else if (entry.d_tag == DT_STRSZ)
			entries.names_size = entry.d_un.d_val;
		else if (entry.d_tag == DT_HASH)
			entries.hash = entry.d_un.d_ptr;
		else if (entry.d_tag == DT_GNU_HASH)
			entries.gnu_hash = entry.d_un.d_ptr;
	}
	return entries;
}

static bool read_words(const struct elf_file *file, uint64_t address, uint32_t *words, size_t count)
{
	uint64_t offset;

	return elf_file_offset_of(file, address, &offset) &&
	       elf_file_read(file, offset, words, 4 * count) == 4 * count;
}

/* The table does not give the count; the last symbol ends the chain that starts last. */
static uint64_t count_by_gnu_hash(const struct elf_file *file, uint64_t table, uint64_t max_bytes)
{
	uint32_t header[4], link = 0;

	if (!read_words(file, table, header, ARRAY_SIZE(header)))
		return 0;

	uint64_t bucket_count = le32toh(header[0]), first = le32toh(header[1]), last = 0;
	uint64_t filter_size =
		le32toh(header[2]) * gelf_fsize(elf_file_handle(file), ELF_T_ADDR, 1, EV_CURRENT);
	uint64_t buckets = table + sizeof(header) + filter_size,
		 chains = buckets + 4 * bucket_count;
	const Elf_Data *starts = 4 * bucket_count <= max_bytes
					 ? get_chunk(file, buckets, 4 * bucket_count, ELF_T_WORD)
					 : NULL;

	for (size_t i = 0; starts && i < bucket_count; i++)
		last = MAX(last, ((const uint32_t *)starts->d_buf)[i]);
	if (last < first)
		return 0;
	for (unsigned length = 0; length < 1024 && !(le32toh(link) & 1); length++, last++)
		if (!read_words(file, chains + 4 * (last - first), &link, 1))
			return 0;
	return last;
}

bool dynamic_symbols_find(const struct elf_file *file, uint64_t max_bytes,
			  struct dynamic_symbols *found)
{
	struct dynamic_entries entries = read_entries(file);
	uint32_t hash_header[2];
	uint64_t count = 0;

	if (entries.hash && read_words(file, entries.hash, hash_header, ARRAY_SIZE(hash_header)))
		count = le32toh(hash_header[1]);
	else if (entries.gnu_hash)
		count = count_by_gnu_hash(file, entries.gnu_hash, max_bytes);

	uint64_t size = count * gelf_fsize(elf_file_handle(file), ELF_T_SYM, 1, EV_CURRENT);

	if (size > max_bytes || entries.names_size > max_bytes)
		return false;
	found->symbols = get_chunk(file, entries.symbols, size, ELF_T_SYM);
	found->names = get_chunk(file, entries.names, entries.names_size, ELF_T_BYTE);
	return found->symbols && found->names &&
	       !((const char *)found->names->d_buf)[found->names->d_size - 1];
}

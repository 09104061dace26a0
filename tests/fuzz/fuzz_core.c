/* The input is a core's list of files, its memory, and then changes to the finished file. */
#include "fuzz.h"

#include "counters/core.h"

enum {
	PAGE = 4096,
	START = 0x10000
};

static void put_core(struct buffer *file, struct reader files, struct reader memory)
{
	Elf64_Nhdr note = { 5, (uint32_t)files.left, NT_FILE };
	size_t notes_size = sizeof(note) + 8 + roundup(files.left, 4);
	size_t notes_at = sizeof(Elf64_Ehdr) + 2 * sizeof(Elf64_Phdr);
	Elf64_Ehdr header = { .e_ident = ELFMAG "\2\1\1",
			      .e_type = ET_CORE,
			      .e_version = EV_CURRENT,
			      .e_phoff = sizeof(header),
			      .e_phentsize = sizeof(Elf64_Phdr),
			      .e_phnum = 2 };
	Elf64_Phdr segments[] = {
		{ .p_type = PT_NOTE, .p_offset = notes_at, .p_filesz = notes_size },
		{ .p_type = PT_LOAD,
		  .p_offset = notes_at + notes_size,
		  .p_vaddr = START,
		  .p_filesz = PAGE },
	};

	buffer_bytes(file, &header, sizeof(header));
	buffer_bytes(file, segments, sizeof(segments));
	buffer_bytes(file, &note, sizeof(note));
	buffer_bytes(file, "CORE\0\0\0", 8);
	buffer_bytes(file, files.next, files.left);
	buffer_integer(file, 0, -files.left % 4);
	buffer_bytes(file, &header, EI_NIDENT);
	buffer_bytes(file, memory.next, memory.left);
	memset(buffer_extend(file, PAGE), 0, PAGE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(buffer_free) struct buffer file = { 0 };
	CLEANUP(memory_free) struct memory memory = { 0 };
	struct reader in = reader_of(data, size), files = reader_blob(&in);
	struct mapped_header header;
	struct error error;

	put_core(&file, files, reader_blob(&in));
	fuzz_damage(&file, in);
	if (!core_open(fuzz_file(file.items, file.count), &memory, &error))
		return 0;
	memory_read_header(&memory, &(struct region){ .start = START }, &header);
	vec_for_each(region, &memory.regions) {
		const struct region *found = memory_region_at(&memory, region->start);

		if (found && (region->start < found->start || region->start >= found->end))
			abort();
		if (region_may_start_object(region))
			memory_read_header(&memory, region, &header);
	}
	return 0;
}

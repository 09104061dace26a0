#include "counters/memory.h"

#include "tasks/proc_maps.h"

#define MAX_PAGE_SIZE 65536
/* Of a symbol table or its names. */
#define MAX_TABLE_SIZE (256 << 20)

void memory_free(struct memory *memory)
{
	if (memory->close)
		memory->close(memory->context);
	vec_for_each(region, &memory->regions)
		free(region->path);
	vec_free(&memory->regions);
	*memory = (struct memory){ 0 };
}

bool memory_add_region(struct memory *memory, struct region region)
{
	region.path = strndup(region.path, maps_path_length(region.path));
	if (region.path && vec_push(&memory->regions, region))
		return true;
	free(region.path);
	return false;
}

const struct region *memory_region_at(const struct memory *memory, uint64_t address)
{
	const struct region *region = vec_floor(&memory->regions, start, address);

	return region && address < region->end ? region : NULL;
}

bool region_is_device(const struct region *region)
{
	return !strncmp(region->path, "/sys/", 5) ||
	       (!strncmp(region->path, "/dev/", 5) && strncmp(region->path, "/dev/shm/", 9));
}

bool region_may_start_object(const struct region *region)
{
	return !region->offset && !region->is_shared && !region_is_device(region);
}

unsigned elf_word_size(const struct elf_file *file)
{
	return gelf_getclass(elf_file_handle(file)) == ELFCLASS64 ? 8 : 4;
}

bool object_place(struct loaded_object *object, const struct region *region)
{
	GElf_Phdr header;

	if (region->offset || !elf_file_segment(object->file, PT_LOAD, &header) ||
	    header.p_offset >= MAX_PAGE_SIZE)
		return false;
	object->bias = region->start - (header.p_vaddr - header.p_offset);

	/* A program may map a file as data, and lld maps a small file's first page many times. */
	for (int i = 0; gelf_getphdr(elf_file_handle(object->file), i, &header); i++) {
		if (header.p_type != PT_LOAD || !header.p_filesz)
			continue;

		uint64_t address = object->bias + header.p_vaddr;
		const struct region *home = memory_region_at(object->memory, address);

		if (!home || strcmp(home->path, region->path) ||
		    home->offset + (address - home->start) != header.p_offset)
			return false;
	}
	return true;
}

bool object_read(const struct loaded_object *object, uint64_t address, void *bytes, size_t size)
{
	GElf_Phdr header;

	if (memory_read(object->memory, address, bytes, size))
		return true;
	for (int i = 0; object->file && gelf_getphdr(elf_file_handle(object->file), i, &header);
	     i++) {
		uint64_t within = address - object->bias - header.p_vaddr;

		if (header.p_type == PT_LOAD && !(header.p_flags & PF_W) &&
		    within < header.p_filesz && size <= header.p_filesz - within)
			return elf_file_read(object->file, header.p_offset + within, bytes, size) ==
			       size;
	}
	return false;
}

void elf_find_variables(const struct elf_file *file, const char *const *names, uint64_t *addresses,
			size_t count)
{
	Elf *elf = file ? elf_file_handle(file) : NULL;
	GElf_Shdr header, strings;
	GElf_Sym symbol;

	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) ||
		    !gelf_getshdr(elf_getscn(elf, header.sh_link), &strings) ||
		    (strings.sh_flags & SHF_COMPRESSED) ||
		    MAX(header.sh_size, strings.sh_size) > MAX_TABLE_SIZE)
			continue;
		if (!elf_file_load_section(file, section) ||
		    !elf_file_load_section(file, elf_getscn(elf, header.sh_link)))
			continue;

		Elf_Data *data = elf_getdata(section, NULL);

		for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
			const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);

			for (size_t k = 0; name && symbol.st_shndx != SHN_UNDEF && k < count; k++)
				if (!strcmp(name, names[k]))
					addresses[k] = symbol.st_value;
		}
	}
}

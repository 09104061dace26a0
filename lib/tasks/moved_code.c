#include "tasks/moved_code.h"

static uint64_t page_floor(uint64_t value)
{
	return value & ~((uint64_t)getpagesize() - 1);
}

/* The file offset of the code at `start`, if the file was loaded with that bias. */
static bool find_in_code(const struct elf_file *file, uint64_t bias, uint64_t start, uint64_t end,
			 uint64_t *offset)
{
	GElf_Phdr code;

	for (int i = 0; gelf_getphdr(elf_file_handle(file), i, &code); i++) {
		uint64_t first = bias + page_floor(code.p_vaddr);

		if (code.p_type == PT_LOAD && code.p_flags & PF_X && start >= first &&
		    page_floor(end - 1) < bias + code.p_vaddr + code.p_memsz) {
			*offset = page_floor(code.p_offset) + (start - first);
			return true;
		}
	}
	return false;
}

static bool find_offset(const struct elf_file *file, const struct mmap_record *data, uint64_t start,
			uint64_t end, uint64_t *offset)
{
	GElf_Phdr segment;
	bool is_after_code = false;

	for (int i = 0; gelf_getphdr(elf_file_handle(file), i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		if (segment.p_flags & PF_X)
			is_after_code = true;
		else if (is_after_code)
			return page_floor(segment.p_offset) == data->offset &&
			       find_in_code(file, data->start - page_floor(segment.p_vaddr), start,
					    end, offset);
	}
	return false;
}

static void explain_by(struct moved_code *moved, struct live_images *images,
		       struct process *process, const struct mmap_record *data)
{
	struct image *image = images_get(&images->tasks->images, data, process->share);
	struct mapping mapping = { data->start, data->start + data->size, data->offset, image,
				   images->tasks->shares.now };
	size_t kept = 0;

	if (!image)
		return;
	image->references++;
	live_images_open(images, process, &mapping);
	image = mapping.image;
	for (size_t i = 0; i < moved->count; i++) {
		mapping.start = moved->ranges[i].start;
		mapping.end = moved->ranges[i].end;
		if (image->elf &&
		    find_offset(image->elf, data, mapping.start, mapping.end, &mapping.offset))
			process_map(process, mapping);
		else
			moved->ranges[kept++] = moved->ranges[i];
	}
	moved->count = kept;
	image->references--;
}

void moved_code_take(struct moved_code *moved, struct live_images *images, struct process *process,
		     const struct mmap_record *line, bool is_executable, bool is_writable)
{
	const struct mapping *mapping =
		is_executable ? process_find_mapping(process, line->start) : NULL;

	if (mapping && mapping->image->is_generated && moved->count < ARRAY_SIZE(moved->ranges))
		moved->ranges[moved->count++] =
			(struct code_range){ line->start, line->start + line->size };
	if (is_executable)
		return;
	if (moved->count && *line->path == '/')
		explain_by(moved, images, process, line);
	if (is_writable || *line->path != '/')
		moved->count = 0;
}

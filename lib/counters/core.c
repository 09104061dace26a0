#include "counters/core.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/quantity.h"
#include "base/reader.h"

#define HEADER_PAGE_SIZE 4096
#define MAX_NOTES_SIZE (64 << 20)

struct piece {
	uint64_t address, size, offset;
};

/* Not an elf_file: a process with many threads has far more segments than any program. */
struct core {
	int fd;
	Elf *elf;
	VEC(struct piece) pieces;
};

static void close_core(void *context)
{
	struct core *core = context;

	elf_end(core->elf);
	closep(&core->fd);
	vec_free(&core->pieces);
	free(core);
}

static bool read_core(void *context, uint64_t address, void *bytes, size_t size)
{
	const struct core *core = context;

	for (size_t done = 0; done < size;) {
		const struct piece *piece = vec_floor(&core->pieces, address, address + done);
		uint64_t within = piece ? address + done - piece->address : 0;
		ssize_t got = piece && within < piece->size
				      ? pread(core->fd, (char *)bytes + done,
					      (size_t)MIN(size - done, piece->size - within),
					      (off_t)(piece->offset + within))
				      : 0;

		if (got <= 0)
			return false;
		done += (size_t)got;
	}
	return true;
}

/* NT_FILE: a count and the page size; start, end and page offset of each mapping; their paths. */
static bool add_regions(struct memory *memory, struct reader note, unsigned word)
{
	uint64_t count = reader_integer(&note, word), page_size = reader_integer(&note, word);
	struct reader paths = note;

	reader_bytes(&paths, MIN(count, note.left) * 3 * word);
	for (; count; count--) {
		struct region region = { 0 };

		region.start = reader_integer(&note, word);
		region.end = reader_integer(&note, word);
		region.offset = reader_integer(&note, word) * page_size;
		region.path = (char *)reader_string(&paths);
		if (paths.failed)
			break;
		if (!memory_add_region(memory, region))
			return false;
	}
	return true;
}

static bool read_notes(struct memory *memory, const struct core *core, const GElf_Phdr *header)
{
	Elf_Data *notes = header->p_filesz <= MAX_NOTES_SIZE
				  ? elf_getdata_rawchunk(core->elf, (int64_t)header->p_offset,
							 (size_t)header->p_filesz, ELF_T_NHDR)
				  : NULL;
	unsigned word = gelf_getclass(core->elf) == ELFCLASS64 ? 8 : 4;
	size_t next = 0, name, contents;
	GElf_Nhdr note;

	while (notes && (next = gelf_getnote(notes, next, &note, &name, &contents)))
		if (note.n_type == NT_FILE)
			return add_regions(
				memory,
				reader_of((uint8_t *)notes->d_buf + contents, note.n_descsz), word);
	return true;
}

static int compare_pieces(const void *left, const void *right)
{
	return COMPARE(((const struct piece *)left)->address,
		       ((const struct piece *)right)->address);
}

static int compare_regions(const void *left, const void *right)
{
	return COMPARE(((const struct region *)left)->start, ((const struct region *)right)->start);
}

static bool read_segments(const char *path, struct memory *memory, struct error *error)
{
	struct core *core = memory->context;
	struct stat status;
	GElf_Phdr header;

	if (fstat(core->fd, &status) < 0)
		return fail_errno(error, "cannot read %s", path);
	for (int i = 0; gelf_getphdr(core->elf, i, &header); i++) {
		struct piece piece = { header.p_vaddr, header.p_filesz, header.p_offset };

		if (piece.size && (piece.offset > (uint64_t)status.st_size ||
				   piece.size > (uint64_t)status.st_size - piece.offset))
			return fail(
				error,
				"%s is cut short at %s; raise the limit on core size (ulimit -c), or copy it again",
				path, format_size((uint64_t)status.st_size).text);
		if ((header.p_type == PT_NOTE && !read_notes(memory, core, &header)) ||
		    (header.p_type == PT_LOAD && piece.size && !vec_push(&core->pieces, piece)))
			return fail_memory(error);
	}
	vec_sort(&core->pieces, compare_pieces);
	vec_sort(&memory->regions, compare_regions);
	return memory->regions.count ||
	       fail(error,
		    "%s does not list the files that were mapped; take the core with Linux or gcore",
		    path);
}

bool core_open(const char *path, struct memory *memory, struct error *error)
{
	struct core *core = calloc(1, sizeof(*core));
	GElf_Ehdr header;

	if (!core)
		return fail_memory(error);
	*memory = (struct memory){ read_core, close_core, core, { 0 } };
	core->fd = file_open_regular(path);
	if (core->fd < 0)
		return fail_errno(error, "cannot read %s", path);
	elf_version(EV_CURRENT);
	core->elf = elf_begin(core->fd, ELF_C_READ, NULL);
	if (!core->elf || !gelf_getehdr(core->elf, &header) || header.e_type != ET_CORE)
		return fail(error,
			    "%s is not a core file; if it is a compressed one, unpack it first",
			    path);
	if (header.e_ident[EI_DATA] != ELFDATA2LSB)
		return fail(error, "%s is from a big-endian machine, which Carom does not read",
			    path);
	return read_segments(path, memory, error);
}

bool memory_read_header(const struct memory *memory, const struct region *region,
			struct mapped_header *header)
{
	char page[HEADER_PAGE_SIZE];
	GElf_Phdr segment;

	*header = (struct mapped_header){ 0 };
	if (!memory_read(memory, region->start, page, sizeof(page)))
		return false;
	header->is_elf = !memcmp(page, ELFMAG, SELFMAG);
	elf_version(EV_CURRENT);

	Elf *elf = header->is_elf ? elf_memory(page, sizeof(page)) : NULL;

	for (int i = 0; elf && !header->build_id.size && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE && segment.p_offset < sizeof(page))
			build_id_from_notes(
				page + segment.p_offset,
				(size_t)MIN(segment.p_filesz, sizeof(page) - segment.p_offset),
				&header->build_id);
	elf_end(elf);
	return true;
}

bool memory_has_headers_of(const struct memory *memory, const struct region *region,
			   const struct elf_file *file)
{
	uint8_t in_memory[HEADER_PAGE_SIZE], in_file[HEADER_PAGE_SIZE];
	GElf_Ehdr header;

	if (!gelf_getehdr(elf_file_handle(file), &header))
		return false;

	size_t size = MIN((size_t)header.e_phnum * header.e_phentsize, sizeof(in_file));

	return size && elf_file_read(file, header.e_phoff, in_file, size) == size &&
	       memory_read(memory, region->start + header.e_phoff, in_memory, size) &&
	       !memcmp(in_memory, in_file, size);
}

#include "elf/elf_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/partial_copy.h"
#include "base/reader.h"
#include "base/vec.h"

/* Far above what linkers make; they bound the memory that a damaged header can claim. */
enum {
	MAX_SEGMENTS = 1024,
	MAX_SECTIONS = 1 << 18,
	MAX_NOTES_SIZE = 4096,
	/* About what libelf allocates for each. */
	BYTES_PER_SECTION = 256,
};

struct segment {
	uint64_t offset, address, size;
};

struct owned_block {
	struct owned_block *next;
	uint64_t alignment;
};

struct elf_file {
	/* It has one of these three. */
	int fd;
	char *memory;
	struct partial_copy *copy;

	struct byte_source owned_source;
	uint64_t size;
	Elf *elf;
	unsigned machine;
	uint64_t entry;
	size_t header_count;
	struct build_id build_id;
	VEC(struct segment) segments;
	struct owned_block *blocks; /* leads to them, and holds nothing itself */
};

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return a->size == b->size && !memcmp(a->bytes, b->bytes, MIN(a->size, BUILD_ID_MAX_SIZE));
}

char *build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	static const char digits[] = "0123456789abcdef";
	char *next = text;

	for (size_t i = 0; i < MIN(id->size, sizeof(id->bytes)); i++) {
		*next++ = digits[id->bytes[i] >> 4];
		*next++ = digits[id->bytes[i] & 15];
	}
	*next = '\0';
	return text;
}

static void skip_padding(struct reader *notes, size_t total, size_t alignment)
{
	size_t padding = (alignment - (total - notes->left) % alignment) % alignment;

	reader_bytes(notes, MIN(padding, notes->left));
}

static bool search_notes(const void *bytes, size_t size, size_t alignment, struct build_id *id)
{
	struct reader notes = reader_of(bytes, size);

	*id = (struct build_id){ 0 };
	while (notes.left) {
		uint32_t name_size = reader_u32(&notes);
		uint32_t id_size = reader_u32(&notes);
		uint32_t type = reader_u32(&notes);
		const uint8_t *name = reader_bytes(&notes, name_size);

		skip_padding(&notes, size, alignment);
		const uint8_t *contents = reader_bytes(&notes, id_size);

		skip_padding(&notes, size, alignment);
		if (!notes.failed && type == NT_GNU_BUILD_ID && name_size == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(name, ELF_NOTE_GNU, name_size) && id_size &&
		    id_size <= BUILD_ID_MAX_SIZE) {
			id->size = (uint8_t)id_size;
			memcpy(id->bytes, contents, id_size);
			return true;
		}
	}
	return false;
}

bool build_id_from_notes(const void *bytes, size_t size, struct build_id *id)
{
	return search_notes(bytes, size, 4, id);
}

size_t elf_file_read(const struct elf_file *file, uint64_t offset, void *bytes, size_t size)
{
	if (offset >= file->size)
		return 0;
	size = (size_t)MIN(size, file->size - offset);
	if (file->memory) {
		memcpy(bytes, file->memory + offset, size);
		return size;
	}
	if (file->copy) {
		const struct byte_source *source = &file->copy->source;

		if (partial_copy_read(file->copy, offset, bytes, size))
			return size;
		return source->read(source->context, offset, bytes, size) ? size : 0;
	}

	ssize_t got = file_read_at(file->fd, offset, bytes, size);

	return (size_t)MAX(got, 0);
}

bool elf_file_load(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	return !file->copy || partial_copy_load(file->copy, offset, size);
}

bool elf_file_load_section(const struct elf_file *file, Elf_Scn *section)
{
	GElf_Shdr header;

	if (!section || !gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
		return true;
	return elf_file_load(file, header.sh_offset, header.sh_size);
}

bool elf_file_reserve(const struct elf_file *file, uint64_t bytes)
{
	return !file->copy || partial_copy_reserve(file->copy, bytes);
}

uint64_t elf_file_size(const struct elf_file *file)
{
	return file->size;
}

static void read_notes(struct elf_file *file, uint64_t offset, uint64_t size, uint64_t alignment)
{
	uint8_t notes[MAX_NOTES_SIZE];
	size_t got = elf_file_read(file, offset, notes, (size_t)MIN(size, sizeof(notes)));

	search_notes(notes, got, alignment == 8 ? 8 : 4, &file->build_id);
}

/* Kernel modules have no segments, and those of a debug file may point at other bytes. */
static void read_note_sections(struct elf_file *file)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while (!file->build_id.size && (section = elf_nextscn(file->elf, section)))
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE)
			read_notes(file, header.sh_offset, header.sh_size, header.sh_addralign);
}

static bool read_segments(struct elf_file *file, struct error *error)
{
	for (size_t i = 0; i < file->header_count; i++) {
		GElf_Phdr header;

		if (!gelf_getphdr(file->elf, (int)i, &header))
			return fail(error, "damaged ELF file: %s", elf_errmsg(-1));
		if (header.p_type == PT_NOTE && !file->build_id.size)
			read_notes(file, header.p_offset, header.p_filesz, header.p_align);
		if (header.p_type != PT_LOAD)
			continue;
		struct segment segment = { header.p_offset, header.p_vaddr, header.p_filesz };

		if (!vec_push(&file->segments, segment))
			return fail_memory(error);
	}
	return true;
}

static bool fail_to_load(struct error *error)
{
	error_format(error, EIO, "cannot read an ELF file");
	return false;
}

/* Where the ELF header puts the two tables of headers. */
struct header_tables {
	uint64_t segments_offset, segments_size;
	uint64_t sections_offset, section_size;
	uint32_t section_count;
};

static bool find_tables(const struct elf_file *file, struct header_tables *tables,
			struct error *error)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header = { 0 };
	const unsigned char *ident = header.wide.e_ident;
	size_t count_offset;

	if (elf_file_read(file, 0, &header, sizeof(header)) < sizeof(header.narrow) ||
	    memcmp(ident, ELFMAG, SELFMAG) != 0)
		return fail(error, "not an ELF file");
	if (ident[EI_DATA] != ELFDATA2LSB)
		return fail(error, "not a little-endian ELF file");
	if (ident[EI_CLASS] == ELFCLASS32) {
		*tables = (struct header_tables){ header.narrow.e_phoff,
						  header.narrow.e_phnum * sizeof(Elf32_Phdr),
						  header.narrow.e_shoff, sizeof(Elf32_Shdr),
						  header.narrow.e_shnum };
		count_offset = offsetof(Elf32_Shdr, sh_size);
	} else {
		*tables = (struct header_tables){ header.wide.e_phoff,
						  header.wide.e_phnum * sizeof(Elf64_Phdr),
						  header.wide.e_shoff, sizeof(Elf64_Shdr),
						  header.wide.e_shnum };
		count_offset = offsetof(Elf64_Shdr, sh_size);
	}
	/* A count too large for the ELF header is the size of section 0. */
	if (tables->sections_offset && !tables->section_count)
		elf_file_read(file, tables->sections_offset + count_offset, &tables->section_count,
			      sizeof(tables->section_count));
	/* libelf allocates for every section as it opens a file. */
	return tables->section_count <= MAX_SECTIONS ||
	       fail(error, "damaged ELF file: too many sections");
}

static bool load_headers(const struct elf_file *file, struct error *error)
{
	struct header_tables tables;

	if (!elf_file_load(file, 0, sizeof(Elf64_Ehdr)))
		return fail_to_load(error);
	if (!find_tables(file, &tables, error))
		return false;
	if (!elf_file_reserve(file, (uint64_t)tables.section_count * BYTES_PER_SECTION) ||
	    !elf_file_load(file, tables.segments_offset, tables.segments_size) ||
	    !elf_file_load(file, tables.sections_offset,
			   MAX(tables.section_count, 1) * tables.section_size))
		return fail_to_load(error);
	return true;
}

static Elf *begin_libelf(const struct elf_file *file)
{
	char *memory = file->copy ? (char *)file->copy->bytes : file->memory;

	elf_version(EV_CURRENT);
	return memory ? elf_memory(memory, (size_t)file->size)
		      : elf_begin(file->fd, ELF_C_READ, NULL);
}

static bool load_section_names(const struct elf_file *file)
{
	size_t index;

	return elf_getshdrstrndx(file->elf, &index) ||
	       elf_file_load_section(file, elf_getscn(file->elf, index));
}

static bool load(struct elf_file *file, struct error *error)
{
	GElf_Ehdr header;

	file->blocks = calloc(1, sizeof(*file->blocks));
	if (!file->blocks)
		return fail_memory(error);
	if (!load_headers(file, error))
		return false;
	file->elf = begin_libelf(file);
	if (!file->elf || !gelf_getehdr(file->elf, &header) ||
	    elf_getphdrnum(file->elf, &file->header_count))
		return fail(error, "damaged ELF file: %s", elf_errmsg(-1));
	if (file->header_count > MAX_SEGMENTS)
		return fail(error, "damaged ELF file: too many segments");
	if (!load_section_names(file))
		return fail_to_load(error);
	file->machine = header.e_machine;
	file->entry = header.e_entry;
	if (!read_segments(file, error))
		return false;
	read_note_sections(file);
	return true;
}

struct elf_file *elf_file_open(int fd, struct error *error)
{
	CLEANUP(closep) int owned = fd;
	CLEANUP(elf_file_freep) struct elf_file *file = NULL;
	struct stat status;

	if (fstat(fd, &status)) {
		error_format(error, errno, "cannot examine an ELF file");
		return NULL;
	}
	if (!S_ISREG(status.st_mode)) {
		error_format(error, 0, "not a regular file");
		return NULL;
	}
	file = calloc(1, sizeof(*file));
	if (!file) {
		(void)fail_memory(error);
		return NULL;
	}
	file->fd = take_fd(&owned);
	file->size = (uint64_t)status.st_size;
	return load(file, error) ? TAKE(file) : NULL;
}

struct elf_file *elf_file_from_memory(const void *bytes, size_t size, struct error *error)
{
	CLEANUP(elf_file_freep) struct elf_file *file = calloc(1, sizeof(*file));

	if (file) {
		file->fd = -1;
		file->size = size;
		file->memory = malloc(MAX(size, 1));
	}
	if (!file || !file->memory) {
		(void)fail_memory(error);
		return NULL;
	}
	if (size)
		memcpy(file->memory, bytes, size);
	return load(file, error) ? TAKE(file) : NULL;
}

static bool begin_copy(struct elf_file *file, struct error *error)
{
	if (file->size < sizeof(Elf32_Ehdr))
		return fail(error, "not an ELF file");
	file->copy = calloc(1, sizeof(*file->copy));
	if (!file->copy || !partial_copy_begin(file->copy, file->owned_source))
		return fail_memory(error);
	return true;
}

struct elf_file *elf_file_from_source(struct byte_source source, struct error *error)
{
	CLEANUP(elf_file_freep) struct elf_file *file = malloc(sizeof(*file));

	if (!file) {
		byte_source_close(&source);
		(void)fail_memory(error);
		return NULL;
	}
	*file = (struct elf_file){ .fd = -1, .size = source.size, .owned_source = source };
	if (begin_copy(file, error) && load(file, error))
		return TAKE(file);
	if (!error->code)
		error->code = ENOEXEC;
	return NULL;
}

struct elf_file *elf_file_reopen(const struct elf_file *file, struct error *error)
{
	if (file->copy) {
		struct byte_source borrowed = file->copy->source;

		borrowed.close = NULL;
		return elf_file_from_source(borrowed, error);
	}
	if (file->memory)
		return elf_file_from_memory(file->memory, (size_t)file->size, error);
	return elf_file_open(fcntl(file->fd, F_DUPFD_CLOEXEC, 0), error);
}

void elf_file_free(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	closep(&file->fd);
	free(file->memory);
	if (file->copy)
		partial_copy_free(file->copy);
	free(file->copy);
	byte_source_close(&file->owned_source);
	vec_free(&file->segments);
	while (file->blocks) {
		struct owned_block *block = file->blocks;

		file->blocks = block->next;
		free(block);
	}
	free(file);
}

Elf *elf_file_handle(const struct elf_file *file)
{
	return file->elf;
}

const struct build_id *elf_file_build_id(const struct elf_file *file)
{
	return &file->build_id;
}

unsigned elf_file_machine(const struct elf_file *file)
{
	return file->machine;
}

uint64_t elf_file_entry(const struct elf_file *file)
{
	return file->entry;
}

bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
	for (size_t i = 0; i < file->segments.count; i++) {
		const struct segment *segment = &file->segments.items[i];

		if (offset >= segment->offset && offset - segment->offset < segment->size) {
			*address = segment->address + (offset - segment->offset);
			return true;
		}
	}
	return false;
}

bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
	for (size_t i = 0; i < file->segments.count; i++) {
		const struct segment *segment = &file->segments.items[i];

		if (address >= segment->address && address - segment->address < segment->size) {
			*offset = segment->offset + (address - segment->address);
			return true;
		}
	}
	return false;
}

bool elf_file_segment(const struct elf_file *file, uint32_t type, GElf_Phdr *header)
{
	for (size_t i = 0; i < file->header_count; i++)
		if (gelf_getphdr(file->elf, (int)i, header) && header->p_type == type)
			return true;
	return false;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	while ((section = elf_nextscn(file->elf, section))) {
		GElf_Shdr header;
		const char *found = gelf_getshdr(section, &header)
					    ? elf_strptr(file->elf, names, header.sh_name)
					    : NULL;

		if (found && !strcmp(found, name))
			return section;
	}
	return NULL;
}

void *elf_file_allocate(const struct elf_file *file, size_t size)
{
	struct owned_block *block = size < SIZE_MAX / 2 ? malloc(sizeof(*block) + size) : NULL;

	if (!block)
		return NULL;
	block->next = file->blocks->next;
	file->blocks->next = block;
	return block + 1;
}

/*
 * An ELF file's identity, segments and sections. Files are read with pread and never mapped, so one
 * that is truncated under us gives errors instead of SIGBUS. Any contents are safe.
 */
#pragma once

#include <gelf.h>

#include "base/byte_source.h"
#include "base/error.h"

#define BUILD_ID_MAX_SIZE 32
#define BUILD_ID_TEXT_SIZE (2 * BUILD_ID_MAX_SIZE + 1)

struct build_id {
	uint8_t size; /* 0 when there is none */
	uint8_t bytes[BUILD_ID_MAX_SIZE];
};

/* These values are stored. */
enum identity_kind {
	IDENTITY_NONE = 0,
	IDENTITY_BUILD_ID = 1,
	IDENTITY_CODE_DIGEST = 2, /* of the code, for a file with no build ID */
	IDENTITY_GO_BUILD_ID = 3, /* its last part, as text */
	IDENTITY_KIND_COUNT
};

bool build_id_equal(const struct build_id *a, const struct build_id *b);
/* Writes lower-case hexadecimal digits and returns `text`. */
char *build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);
/* Searches raw little-endian notes, as in /sys/kernel/notes. False, with size 0, if none is found.
 */
bool build_id_from_notes(const void *bytes, size_t size, struct build_id *id);

struct elf_file;

/* Takes over `fd`, on failure too. Only little-endian files are accepted. */
struct elf_file *elf_file_open(int fd, struct error *error);
/* Copies the bytes. */
struct elf_file *elf_file_from_memory(const void *bytes, size_t size, struct error *error);
/*
 * Takes over `source`, on failure too. Only the headers are read, so libelf sees zeros in all that
 * has not been through elf_file_load(). The error's code is ENOEXEC if it is no ELF file of ours.
 */
struct elf_file *elf_file_from_source(struct byte_source source, struct error *error);
/* The same file with a handle of its own, for reading through libelf what should not be kept. */
struct elf_file *elf_file_reopen(const struct elf_file *file, struct error *error);
void elf_file_free(struct elf_file *file);
DEFINE_CLEANUP(struct elf_file, elf_file_free)

/* What libelf reads through this handle stays in memory until the file is freed. */
Elf *elf_file_handle(const struct elf_file *file);
const struct build_id *elf_file_build_id(const struct elf_file *file);
/* EM_ARM, EM_X86_64 and so on. */
unsigned elf_file_machine(const struct elf_file *file);
/* The address of the entry point, with its Thumb bit; usually 0 in a library. */
uint64_t elf_file_entry(const struct elf_file *file);

/* Between file offsets and link-time addresses. False if no segment loads that byte. */
bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address);
bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset);
/* The first program header of that type. */
bool elf_file_segment(const struct elf_file *file, uint32_t type, GElf_Phdr *header);
/* The first section of that name, or NULL. It may have no contents (SHT_NOBITS). */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name);

/* Call these before libelf or libdw reads contents. False if the bytes cannot be had now. */
bool elf_file_load(const struct elf_file *file, uint64_t offset, uint64_t size);
bool elf_file_load_section(const struct elf_file *file, Elf_Scn *section);
/* Asks leave to hold that much more memory for as long as the file is open. */
bool elf_file_reserve(const struct elf_file *file, uint64_t bytes);

uint64_t elf_file_size(const struct elf_file *file);
/* Copies up to `size` bytes from a file offset, keeping nothing. Returns how many there were. */
size_t elf_file_read(const struct elf_file *file, uint64_t offset, void *bytes, size_t size);

/* Memory that is freed with the file; NULL if there is none. */
void *elf_file_allocate(const struct elf_file *file, size_t size);

/* A hash of bounded parts of its loaded code, which stripping does not change. */
bool elf_file_digest(const struct elf_file *file, struct build_id *digest);
/* Its build ID; else Go's; else its digest. */
enum identity_kind elf_file_identity(const struct elf_file *file, struct build_id *identity);
/* As the toolchain shows it. NULL for a digest, which no other tool knows. */
const char *identity_format(enum identity_kind kind, const struct build_id *identity,
			    char text[BUILD_ID_TEXT_SIZE]);

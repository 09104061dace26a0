/* What tells one build of a program from another, where it has no GNU build ID. */
#include "base/digest.h"
#include "base/reader.h"
#include "elf/elf_file.h"

enum {
	DIGEST_PIECE_SIZE = 4096,
	DIGEST_PIECES = 32,
	DIGEST_SEGMENTS = 4,
};

/* Go's ID is hashes with slashes between. The last is that of the linker's output. */
enum {
	GO_NOTE_HEADER_SIZE = 16,
	GO_HASH_LENGTH = 20,
};

static uint64_t hash_integer(uint64_t hash, uint64_t value)
{
	uint64_t bytes = htole64(value);

	return digest_bytes(hash, &bytes, sizeof(bytes));
}

/* Hashes a small segment whole, and evenly spread pieces of a large one. */
static bool hash_segment(const struct elf_file *file, const GElf_Phdr *segment,
			 uint64_t headers_end, uint64_t *hash)
{
	/* The first segment may hold the headers, which stripping rewrites. */
	uint64_t skip = segment->p_offset < headers_end ? headers_end - segment->p_offset : 0;
	uint64_t stride = MAX(segment->p_filesz / DIGEST_PIECES, DIGEST_PIECE_SIZE);

	if (skip >= segment->p_filesz || segment->p_filesz > elf_file_size(file))
		return false;
	*hash = hash_integer(hash_integer(*hash, segment->p_vaddr), segment->p_filesz);
	for (uint64_t at = skip; at < segment->p_filesz; at += stride) {
		uint8_t piece[DIGEST_PIECE_SIZE];
		size_t size = (size_t)MIN(segment->p_filesz - at, sizeof(piece));

		if (elf_file_read(file, segment->p_offset + at, piece, size) != size)
			return false;
		*hash = digest_bytes(*hash, piece, size);
	}
	return true;
}

bool elf_file_digest(const struct elf_file *file, struct build_id *digest)
{
	Elf *elf = elf_file_handle(file);
	uint64_t hash = DIGEST_START;
	unsigned hashed = 0;
	GElf_Ehdr header;
	GElf_Phdr segment;

	*digest = (struct build_id){ 0 };
	if (!gelf_getehdr(elf, &header))
		return false;

	uint64_t headers_end = header.e_phoff + (uint64_t)header.e_phnum * header.e_phentsize;

	for (int i = 0; hashed < DIGEST_SEGMENTS && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			hashed += hash_segment(file, &segment, headers_end, &hash);
	if (!hashed)
		return false;
	hash = htole64(hash);
	memcpy(digest->bytes, &hash, sizeof(hash));
	digest->size = sizeof(hash);
	return true;
}

/* A build may set any text, such as "redacted", which then tells nothing. */
static bool read_go_id(const struct elf_file *file, struct build_id *id)
{
	char note[256] = "";
	GElf_Shdr section;

	if (!gelf_getshdr(elf_file_section(file, ".note.go.buildid"), &section) ||
	    section.sh_type != SHT_NOTE)
		return false;
	elf_file_read(file, section.sh_offset, note,
		      (size_t)MIN(section.sh_size, sizeof(note) - 1));

	const char *slash = strrchr(note + GO_NOTE_HEADER_SIZE, '/');

	if (!slash || strlen(slash + 1) != GO_HASH_LENGTH)
		return false;
	id->size = GO_HASH_LENGTH;
	memcpy(id->bytes, slash + 1, GO_HASH_LENGTH);
	return true;
}

enum identity_kind elf_file_identity(const struct elf_file *file, struct build_id *identity)
{
	*identity = *elf_file_build_id(file);
	if (identity->size)
		return IDENTITY_BUILD_ID;
	if (read_go_id(file, identity))
		return IDENTITY_GO_BUILD_ID;
	return elf_file_digest(file, identity) ? IDENTITY_CODE_DIGEST : IDENTITY_NONE;
}

const char *identity_format(enum identity_kind kind, const struct build_id *identity,
			    char text[BUILD_ID_TEXT_SIZE])
{
	if (kind == IDENTITY_BUILD_ID)
		return build_id_format(identity, text);
	if (kind != IDENTITY_GO_BUILD_ID)
		return NULL;
	snprintf(text, BUILD_ID_TEXT_SIZE, "%.*s", GO_HASH_LENGTH, (const char *)identity->bytes);
	return text;
}

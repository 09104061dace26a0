/* Builds small ELF files in memory, so that tests and fuzzers need no compiler for the target. */
#pragma once

#include <sys/mman.h>

#include "base/buffer.h"
#include "base/reader.h"
#include "elf/elf_file.h"

/* File offsets. Addresses are FIXTURE_BIAS higher, so that mixing up the two shows. */
enum {
	FIXTURE_NOTE = 0x180,
	FIXTURE_TEXT = 0x200,
	FIXTURE_EXIDX = 0x2200,
	FIXTURE_EXTAB = 0x2600,
	FIXTURE_LOADED = 0x2a00,
	FIXTURE_BIAS = 0x10000,
};

struct bytes {
	const void *start;
	size_t size;
};

#define ARRAY_BYTES(type, ...) \
	((struct bytes){ (const type[]){ __VA_ARGS__ }, sizeof((const type[]){ __VA_ARGS__ }) })
#define BYTES(...) ARRAY_BYTES(uint8_t, __VA_ARGS__)
#define HALVES(...) ARRAY_BYTES(uint16_t, __VA_ARGS__)
#define WORDS(...) ARRAY_BYTES(uint32_t, __VA_ARGS__)

struct elf_fixture {
	unsigned machine;
	uint32_t entry;	   /* a file offset, or 0 */
	uint32_t build_id; /* 0 for none */
	struct bytes text, exidx, extab, debug_frame;
};

static inline size_t fixture_word(const struct elf_fixture *fixture)
{
	return fixture->machine == EM_ARM ? 4 : 8;
}

/* Pads the file up to `offset`, and adds the part if there is room for it before `limit`. */
static inline void fixture_place(struct buffer *file, size_t offset, struct bytes part,
				 size_t limit)
{
	size_t gap = offset - file->count;
	uint8_t *padding = gap ? buffer_extend(file, gap) : NULL;

	if (padding)
		memset(padding, 0, gap);
	if (part.size)
		buffer_bytes(file, part.start, MIN(part.size, limit - offset));
}

static inline void fixture_segment(struct buffer *file, size_t word, uint32_t type, size_t offset,
				   size_t size)
{
	const size_t fields[] = { offset, offset + FIXTURE_BIAS, offset + FIXTURE_BIAS, size,
				  size };

	buffer_integer(file, type, 4);
	if (word == 8)
		buffer_integer(file, PF_R | PF_X, 4);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		buffer_integer(file, fields[i], word);
	if (word == 4)
		buffer_integer(file, PF_R | PF_X, 4);
	buffer_integer(file, 4, word);
}

static inline void fixture_section(struct buffer *file, size_t word, uint32_t name, uint32_t type,
				   size_t offset, size_t size)
{
	const size_t fields[][2] = { { name, 4 }, { type, 4 },	    { 0, word },
				     { 0, word }, { offset, word }, { size, word },
				     { 0, 8 },	  { 1, word },	    { 0, word } };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		buffer_integer(file, fields[i][0], fields[i][1]);
}

static inline void fixture_header(struct buffer *file, const struct elf_fixture *fixture,
				  size_t sections)
{
	size_t word = fixture_word(fixture), size = 40 + 3 * word;
	size_t entry = fixture->entry ? fixture->entry + FIXTURE_BIAS : 0;
	const uint8_t ident[EI_NIDENT] = { 0x7f, 'E', 'L', 'F', word / 4, ELFDATA2LSB, EV_CURRENT };
	const size_t fields[][2] = {
		{ ET_DYN, 2 },
		{ fixture->machine, 2 },
		{ EV_CURRENT, 4 },
		{ entry, word },
		{ size, word },
		{ sections, word },
		{ 0, 4 },
		{ size, 2 },
		{ 8 + 6 * word, 2 },
		{ 3, 2 },
		{ 16 + 6 * word, 2 },
		{ 3, 2 },
		{ 1, 2 },
	};

	buffer_bytes(file, ident, sizeof(ident));
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		buffer_integer(file, fields[i][0], fields[i][1]);
}

/* `file` must be empty. */
static inline void fixture_write(const struct elf_fixture *fixture, struct buffer *file)
{
	static const char names[] = "\0.shstrtab\0.debug_frame";
	struct bytes note = WORDS(4, 4, NT_GNU_BUILD_ID, 0x00554e47, fixture->build_id);
	size_t word = fixture_word(fixture), frames = FIXTURE_LOADED + sizeof(names);
	size_t sections = roundup(frames + fixture->debug_frame.size, 8);

	fixture_header(file, fixture, sections);
	fixture_segment(file, word, PT_LOAD, 0, FIXTURE_LOADED);
	fixture_segment(file, word, fixture->build_id ? PT_NOTE : PT_NULL, FIXTURE_NOTE, note.size);
	fixture_segment(file, word, PT_ARM_EXIDX, FIXTURE_EXIDX, fixture->exidx.size);
	fixture_place(file, FIXTURE_NOTE, note, FIXTURE_TEXT);
	fixture_place(file, FIXTURE_TEXT, fixture->text, FIXTURE_EXIDX);
	fixture_place(file, FIXTURE_EXIDX, fixture->exidx, FIXTURE_EXTAB);
	fixture_place(file, FIXTURE_EXTAB, fixture->extab, FIXTURE_LOADED);
	fixture_place(file, FIXTURE_LOADED, (struct bytes){ names, sizeof(names) }, frames);
	fixture_place(file, frames, fixture->debug_frame, sections);
	fixture_place(file, sections, (struct bytes){ 0 }, sections);
	fixture_section(file, word, 0, SHT_NULL, 0, 0);
	fixture_section(file, word, 1, SHT_STRTAB, FIXTURE_LOADED, sizeof(names));
	fixture_section(file, word, fixture->debug_frame.size ? sizeof("\0.shstrtab") : 0,
			SHT_PROGBITS, frames, fixture->debug_frame.size);
}

static inline struct elf_file *fixture_open(const struct elf_fixture *fixture)
{
	CLEANUP(buffer_free) struct buffer file = { 0 };
	struct error error;

	fixture_write(fixture, &file);
	return elf_file_from_memory(file.items, file.count, &error);
}

/* A descriptor of a file with these contents, or -1. */
static inline int fixture_descriptor(const void *bytes, size_t size)
{
	CLEANUP(closep) int fd = memfd_create("fixture", MFD_CLOEXEC);

	return fd >= 0 && write(fd, bytes, size) == (ssize_t)size ? take_fd(&fd) : -1;
}

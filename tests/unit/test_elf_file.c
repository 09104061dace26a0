/* Identities and offsets of ELF files, sound and damaged. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* base/error.h has its own */

#include "elf_fixture.h"

static void build_id_is_read_and_formatted(UNUSED void **state)
{
	const unsigned machines[] = { EM_ARM, EM_X86_64 };
	char text[BUILD_ID_TEXT_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(machines); i++) {
		struct elf_fixture fixture = { .machine = machines[i], .build_id = 0x0fa1b2c3 };
		CLEANUP(elf_file_freep) struct elf_file *file = fixture_open(&fixture);

		assert_string_equal(build_id_format(elf_file_build_id(file), text), "c3b2a10f");
		assert_int_equal(elf_file_machine(file), machines[i]);
	}
}

static void notes_of_other_owners_are_skipped(UNUSED void **state)
{
	/* The first is Xen's, with the same type and a size that needs padding. */
	struct bytes notes = WORDS(4, 5, 3, 0x006e6558, 1, 2, 4, 4, 3, 0x00554e47, 0x04030201);
	struct build_id id, expected = { 4, { 1, 2, 3, 4 } };

	assert_true(build_id_from_notes(notes.start, notes.size, &id));
	assert_true(build_id_equal(&id, &expected));
	for (size_t size = 0; size < notes.size; size++) {
		assert_false(build_id_from_notes(notes.start, size, &id));
		assert_int_equal(id.size, 0);
	}
}

static void offsets_and_addresses_convert_inside_segments(UNUSED void **state)
{
	CLEANUP(elf_file_freep)
	struct elf_file *file = fixture_open(&(struct elf_fixture){ .machine = EM_ARM });
	uint64_t value;

	assert_true(elf_file_address_of(file, FIXTURE_TEXT, &value));
	assert_int_equal(value, FIXTURE_BIAS + FIXTURE_TEXT);
	assert_true(elf_file_offset_of(file, value, &value));
	assert_int_equal(value, FIXTURE_TEXT);
	assert_false(elf_file_address_of(file, FIXTURE_LOADED, &value));
	assert_false(elf_file_offset_of(file, FIXTURE_BIAS - 1, &value));
}

static struct build_id digest_of(struct bytes text, struct bytes debug_frame)
{
	struct elf_fixture fixture = { .machine = EM_ARM,
				       .text = text,
				       .debug_frame = debug_frame };
	CLEANUP(elf_file_freep) struct elf_file *file = fixture_open(&fixture);
	struct build_id digest;

	assert_int_equal(elf_file_build_id(file)->size, 0);
	assert_int_equal(elf_file_section(file, ".debug_frame") != NULL, debug_frame.size != 0);
	assert_int_equal(elf_file_identity(file, &digest), IDENTITY_CODE_DIGEST);
	return digest;
}

static void digest_follows_the_code_and_survives_stripping(UNUSED void **state)
{
	struct build_id whole = digest_of(WORDS(1), WORDS(1, 2, 3, 4));
	struct build_id stripped = digest_of(WORDS(1), (struct bytes){ 0 });
	struct build_id other = digest_of(WORDS(2), (struct bytes){ 0 });

	assert_true(build_id_equal(&whole, &stripped));
	assert_false(build_id_equal(&stripped, &other));
}

static void other_files_are_refused_with_the_reason(UNUSED void **state)
{
	CLEANUP(buffer_free) struct buffer bytes = { 0 };
	struct error error;
	int ends[2];

	assert_null(elf_file_from_memory("#!/bin/sh\n", 10, &error));
	assert_string_equal(error.message, "not an ELF file");
	fixture_write(&(struct elf_fixture){ .machine = EM_ARM }, &bytes);
	bytes.items[EI_DATA] = ELFDATA2MSB;
	assert_null(elf_file_from_memory(bytes.items, bytes.count, &error));
	assert_string_equal(error.message, "not a little-endian ELF file");
	assert_int_equal(pipe(ends), 0);
	assert_null(elf_file_open(ends[0], &error));
	assert_string_equal(error.message, "not a regular file");
	assert_int_equal(close(ends[0]), -1);
	close(ends[1]);
}

static void truncation_while_open_gives_short_reads(UNUSED void **state)
{
	CLEANUP(buffer_free) struct buffer bytes = { 0 };
	struct build_id digest;
	struct error error;
	uint8_t piece[8];

	fixture_write(&(struct elf_fixture){ .machine = EM_ARM }, &bytes);
	int fd = fixture_descriptor(bytes.items, bytes.count);
	CLEANUP(elf_file_freep) struct elf_file *file = elf_file_open(fd, &error);

	assert_int_equal(ftruncate(fd, FIXTURE_TEXT + 3), 0);
	assert_int_equal(elf_file_read(file, FIXTURE_TEXT, piece, sizeof(piece)), 3);
	assert_int_equal(elf_file_identity(file, &digest), IDENTITY_NONE);
	assert_null(elf_file_section(file, ".shstrtab"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(build_id_is_read_and_formatted),
		cmocka_unit_test(notes_of_other_owners_are_skipped),
		cmocka_unit_test(offsets_and_addresses_convert_inside_segments),
		cmocka_unit_test(digest_follows_the_code_and_survives_stripping),
		cmocka_unit_test(other_files_are_refused_with_the_reason),
		cmocka_unit_test(truncation_while_open_gives_short_reads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

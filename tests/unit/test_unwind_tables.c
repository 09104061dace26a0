/* ARM rules from exidx, .debug_frame and compact tables, for code that tells nothing. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* base/error.h has its own */

#include "unwind/table.h"
#include "unwind/table_make.h"
#include "unwind_fixture.h"

#define ROOT THUMB(2)
/* 8: pop {pc}. At a, a function with no prologue and no way out, whose call returns to c. */
#define CODE HALVES(THUMB_START, 0xbd00, 0x4798, 0xde00, 0xde00)
#define FUNCTION (FIXTURE_TEXT + 0xa)
#define PREL31(target, place) (((uint32_t)(target) - (place)) & 0x7fffffff)

static const struct elf_fixture plain = { .machine = EM_ARM, .entry = THUMB_ENTRY, .build_id = 1 };

/* Checks that the function's frame is `words` long, with its return address on top. */
static void check_frame(struct test_process *process, size_t words, const char *expected)
{
	uint32_t stack[256] = { THUMB(0xc) };

	stack[words] = ROOT;
	assert_stack(process, TEXT(0x8), ((struct bytes){ stack, 4 * (words + 1) }), expected);
}

static void check_exidx(uint32_t entry, struct bytes extab, size_t words, const char *expected)
{
	struct elf_fixture fixture = plain;
	PROCESS(process);

	fixture.text = CODE;
	/* The next function starts at the return address, and must not be taken for this one. */
	fixture.exidx = WORDS(PREL31(FUNCTION, FIXTURE_EXIDX), entry,
			      PREL31(FUNCTION + 2, FIXTURE_EXIDX + 8), 1);
	fixture.extab = extab;
	process_load(&process, &fixture);
	process.registers[7] = STACK + 40;
	check_frame(&process, words, expected);
}

static void exidx_opcodes_are_followed(UNUSED void **state)
{
	const struct {
		uint32_t entry, words;
	} cases[] = {
		{ 0x80a8b0b0, 2 },   /* pop {r4, lr} */
		{ 0x8002abb0, 8 },   /* vsp += 12; pop {r4-r7, lr} */
		{ 0x80408400, 0 },   /* vsp -= 4; pop {lr}: an empty frame, which cannot be */
		{ 0x80b108a8, 3 },   /* pop {r3}; pop {r4, lr} */
		{ 0x80c981a8, 6 },   /* vpop {d8-d9}; pop {r4, lr} */
		{ 0x80d08400, 3 },   /* vpop {d8}; pop {lr} */
		{ 0x80b88800, 4 },   /* fldmfdx {d8}; pop {pc} */
		{ 0x80b201a8, 132 }, /* vsp += 0x208; pop {r4, lr} */
		{ 0x80978408, 11 },  /* vsp = r7; pop {r7, lr} */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		check_exidx(cases[i].entry, WORDS(0), MAX(cases[i].words, 1),
			    cases[i].words ? "=8 c 2 complete" : "=8 c gap 2 complete");
}

static void extab_entries_of_every_model_are_followed(UNUSED void **state)
{
	uint32_t entry = PREL31(FIXTURE_EXTAB, FIXTURE_EXIDX + 4);

	check_exidx(entry, WORDS(0x810100b1, 0x08a8b0b0), 4, "=8 c 2 complete");
	check_exidx(entry, WORDS(0x1234 /* a personality routine */, 0x010000b1, 0x08a8b0b0), 5,
		    "=8 c 2 complete");
}

static void exidx_that_refuses_cuts_the_stack(UNUSED void **state)
{
	const uint32_t entries[] = {
		1, 0x808000b0, 0x809db0b0, 0x80ffa8b0, 0x83a8b0b0, 0x80b0b0b0
	};

	for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
		check_exidx(entries[i], WORDS(0), 2, "=8 c gap 2 complete");
}

/* A .debug_frame with one function, from a to e. */
static void write_debug_frame(struct buffer *section, struct bytes program)
{
	/* Version 1, factors 2 and -4, the return address in lr, and the CFA at sp. */
	struct bytes cie =
		BYTES(12, 0, 0, 0, 0xff, 0xff, 0xff, 0xff, 1, 0, 2, 0x7c, 14, 0x0c, 13, 0);
	struct bytes fde = WORDS(12 + program.size, 0, FIXTURE_BIAS + FUNCTION, 4);

	buffer_bytes(section, cie.start, cie.size);
	buffer_bytes(section, fde.start, fde.size);
	buffer_bytes(section, program.start, program.size);
}

/* The CFA is at sp + 12, and lr just below it. */
#define THREE_WORDS BYTES(0x0e, 12, 0x8e, 1)

static void write_debug_file(struct buffer *file, uint32_t build_id, struct bytes program)
{
	CLEANUP(buffer_free) struct buffer section = { 0 };
	struct elf_fixture fixture = plain;

	write_debug_frame(&section, program);
	fixture.build_id = build_id;
	fixture.text = CODE;
	fixture.debug_frame = (struct bytes){ section.items, section.count };
	fixture_write(&fixture, file);
}

static struct elf_file *open_debug_file(uint32_t build_id, struct bytes program)
{
	CLEANUP(buffer_free) struct buffer bytes = { 0 };
	struct error error;

	write_debug_file(&bytes, build_id, program);
	return elf_file_from_memory(bytes.items, bytes.count, &error);
}

static void check_program(struct bytes program, const char *expected)
{
	PROCESS(process);

	process_map(&process, open_debug_file(1, program));
	check_frame(&process, 3, expected);
}

static void debug_frame_programs_are_followed(UNUSED void **state)
{
	check_program(THREE_WORDS, "=8 c 2 complete");
	/* The signed forms, and a row for after the call that must not be used. */
	check_program(BYTES(0x13, 0x7d, 0x11, 14, 1, 0x41, 0x0e, 0), "=8 c 2 complete");
	/* remember_state, an epilogue, restore_state */
	check_program(BYTES(0x0e, 12, 0x8e, 1, 0x0a, 0x0e, 0, 0xce, 0x0b), "=8 c 2 complete");
	check_program(BYTES(0x07, 14), "=8 c complete"); /* lr is undefined */
	check_program(BYTES(0x0e, 12, 0x8e, 1, 0x0b),
		      "=8 c gap 2 complete"); /* nothing to restore */
	check_program(BYTES(0x0e, 12, 0x8e, 1, 0x0f, 1, 0x30),
		      "=8 c gap 2 complete"); /* an expression */
}

static void load_stripped(struct test_process *process)
{
	struct elf_fixture fixture = plain;

	fixture.text = CODE;
	process_load(process, &fixture);
}

static void a_debug_file_is_used_only_with_the_same_build_id(UNUSED void **state)
{
	for (uint32_t build_id = 1; build_id <= 2; build_id++) {
		PROCESS(process);

		write_debug_file(&process.companions[UNWIND_DEBUG_FILE], build_id, THREE_WORDS);
		load_stripped(&process);
		assert_int_equal(process.companions_asked, 0);
		check_frame(&process, 3, build_id == 1 ? "=8 c 2 complete" : "=8 c gap 2 complete");
		assert_int_equal(process.companions_asked, 2);
	}
}

static void make_table(struct buffer *table, uint32_t build_id)
{
	CLEANUP(elf_file_freep) struct elf_file *file = open_debug_file(build_id, THREE_WORDS);
	struct error error;

	assert_true(unwind_table_make(file, table, &error));
}

static void the_table_has_the_documented_layout(UNUSED void **state)
{
	CLEANUP(buffer_free) struct buffer table = { 0 };
	struct bytes expected = WORDS(0x4f524143, 0x574e554d, 1 | EM_ARM << 16, 2, 1, 4, 1, 0, 0, 0,
				      0, 0, 0, 0, FIXTURE_BIAS + FUNCTION,
				      FIXTURE_BIAS + FUNCTION + 4, 0xffff0000, 12, 0xfffc0e0d, 0);

	make_table(&table, 1);
	assert_int_equal(table.count, expected.size);
	assert_memory_equal(table.items, expected.start, expected.size);
}

static void a_table_is_used_only_if_it_is_whole_and_ours(UNUSED void **state)
{
	enum {
		SOUND,
		OTHER_BUILD,
		OTHER_VERSION,
		CUT_SHORT,
		FAULTS
	};

	for (int fault = SOUND; fault < FAULTS; fault++) {
		PROCESS(process);
		struct buffer *table = &process.companions[UNWIND_TABLE];

		make_table(table, fault == OTHER_BUILD ? 2 : 1);
		table->items[TABLE_MAGIC_SIZE] += fault == OTHER_VERSION;
		table->count -= fault == CUT_SHORT;
		load_stripped(&process);
		check_frame(&process, 3,
			    fault == SOUND ? "=8 c 2 complete" : "=8 c gap 2 complete");
	}
}

static void check_refusal(struct elf_fixture fixture, const char *reason)
{
	CLEANUP(elf_file_freep) struct elf_file *file = fixture_open(&fixture);
	CLEANUP(buffer_free) struct buffer table = { 0 };
	struct error error;

	assert_false(unwind_table_make(file, &table, &error));
	assert_non_null(strstr(error.message, reason));
}

static void the_table_maker_says_what_is_missing(UNUSED void **state)
{
	check_refusal(plain, "no .debug_frame");
	check_refusal((struct elf_fixture){ .machine = EM_ARM }, "no build ID");
	check_refusal((struct elf_fixture){ .machine = EM_X86_64 }, "not a 32-bit ARM file");
	check_refusal(
		(struct elf_fixture){ .machine = EM_ARM, .build_id = 1, .debug_frame = WORDS(9) },
		"describes no function");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(exidx_opcodes_are_followed),
		cmocka_unit_test(extab_entries_of_every_model_are_followed),
		cmocka_unit_test(exidx_that_refuses_cuts_the_stack),
		cmocka_unit_test(debug_frame_programs_are_followed),
		cmocka_unit_test(a_debug_file_is_used_only_with_the_same_build_id),
		cmocka_unit_test(the_table_has_the_documented_layout),
		cmocka_unit_test(a_table_is_used_only_if_it_is_whole_and_ours),
		cmocka_unit_test(the_table_maker_says_what_is_missing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

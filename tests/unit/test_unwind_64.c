/* The 64-bit machines, which a build without libdw gives the sampled frame only. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* base/error.h has its own */

#include "unwind_fixture.h"

#define QUADS(...) ARRAY_BYTES(uint64_t, __VA_ARGS__)

#ifdef HAVE_CFI_UNWINDER
#define EXPECT(with_libdw, without) with_libdw
#else
#define EXPECT(with_libdw, without) without
#endif

enum {
	RBP = 6,
	X29 = 29,
	X30 = 30
};

/* The entry point's call returns to 2. At 80, a function with a frame pointer. */
#define X86_64_CODE BYTES(0xff, 0xd0, [0x80] = 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd0, 0x5d, 0xc3)

/* The entry point's call returns to 4. At 80, a function with a frame record; at 94, a leaf. */
#define AARCH64_CODE                                                                           \
	WORDS(0xd63f0000, [0x20] = 0xa9be7bfd, 0x910003fd, 0xd63f0000, 0xa8c27bfd, 0xd65f03c0, \
	      0x91000400, 0xd65f03c0)

static void load(struct test_process *process, unsigned machine, struct bytes text,
		 struct bytes frames)
{
	process_load(process, &(struct elf_fixture){ .machine = machine,
						     .entry = FIXTURE_TEXT,
						     .text = text,
						     .debug_frame = frames });
}

static void x86_64_falls_back_on_frame_pointers(UNUSED void **state)
{
	PROCESS(process);

	load(&process, EM_X86_64, X86_64_CODE, (struct bytes){ 0 });
	process.registers[RBP] = STACK + 8;
	assert_stack(&process, TEXT(0x84), QUADS(0, STACK + 24, TEXT(0x86), 0, TEXT(2)),
		     EXPECT("=84 86 2 complete", "=84 no-rule"));
	/* At the first instruction rbp is still the caller's. */
	assert_stack(&process, TEXT(0x80), QUADS(TEXT(0x86), 0, TEXT(2)),
		     EXPECT("=80 86 2 complete", "=80 no-rule"));
	assert_stack(&process, JIT, QUADS(TEXT(0x86), 0, TEXT(2)),
		     EXPECT("=50000000 86 2 complete", "=50000000 no-rule"));
	assert_stack(&process, TEXT(0x84), QUADS(0, 0, TEXT(0x84)), "=84 no-rule");
}

static void x86_64_uses_debug_frame(UNUSED void **state)
{
	struct bytes frames = WORDS(
		/* The CIE: factors 1 and -8, the CFA at rsp + 8 and the return address below it. */
		16, 0xffffffff, 0x78010001, 0x08070c10, 0x00000190,
		/* From 80 to 88 the CFA is at rsp + 24. */
		24, 0, FIXTURE_BIAS + FIXTURE_TEXT + 0x80, 0, 8, 0, 0x180e);
	PROCESS(process);

	load(&process, EM_X86_64, X86_64_CODE, frames);
	assert_stack(&process, TEXT(0x84), QUADS(0, 0, TEXT(0x86), 0, 0, TEXT(2)),
		     EXPECT("=84 86 2 complete", "=84 no-rule"));
}

static void aarch64_falls_back_on_frame_records(UNUSED void **state)
{
	const uint64_t signature = UINT64_C(0x5a) << 48;
	PROCESS(process);

	load(&process, EM_AARCH64, AARCH64_CODE, (struct bytes){ 0 });
	process.registers[X29] = STACK;
	process.registers[X30] = TEXT(0x8c);
	assert_stack(&process, TEXT(0x94), QUADS(0, TEXT(4) | signature),
		     EXPECT("=94 8c 4 complete", "=94 no-rule"));
	/* After its own call, lr points into the function itself. */
	assert_stack(&process, TEXT(0x8c), QUADS(0, TEXT(4)),
		     EXPECT("=8c 4 complete", "=8c no-rule"));
}

static void aarch64_ignores_a_frame_pointer_that_the_function_did_not_set(UNUSED void **state)
{
	PROCESS(process);

	/* str x30, [sp, #-16]!; blr x0 */
	load(&process, EM_AARCH64, WORDS(0xd63f0000, [0x20] = 0xf81f0ffe, 0xd63f0000),
	     (struct bytes){ 0 });
	process.registers[X29] = STACK + 16;
	assert_stack(&process, TEXT(0x84), QUADS(0, 0, 0, TEXT(4)),
		     EXPECT("=84 gap 4 complete", "=84 no-rule"));
}

static void register_masks_match_the_kernels(UNUSED void **state)
{
	assert_int_equal(unwind_register_mask(UNWIND_ARM), 0xffff);
	assert_int_equal(__builtin_popcountll(unwind_register_mask(UNWIND_AARCH64)),
			 UNWIND_MAX_REGISTERS);
	/* An x86-64 kernel refuses ds, es, fs and gs. */
	assert_int_equal(unwind_register_mask(UNWIND_X86_64) & 0xf000, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(x86_64_falls_back_on_frame_pointers),
		cmocka_unit_test(x86_64_uses_debug_frame),
		cmocka_unit_test(aarch64_falls_back_on_frame_records),
		cmocka_unit_test(aarch64_ignores_a_frame_pointer_that_the_function_did_not_set),
		cmocka_unit_test(register_masks_match_the_kernels),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

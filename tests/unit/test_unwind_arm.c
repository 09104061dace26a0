/* ARM and Thumb stacks from machine code alone. The comments give offsets in hexadecimal. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* base/error.h has its own */

#include "unwind/arm_shortcut.h"
#include "unwind/walk.h"
#include "unwind_fixture.h"

enum {
	R7 = 7,
	R11 = 11,
	LR = 14
};

#define ROOT THUMB(2)
#define NO_STACK ((struct bytes){ 0 })

static void load(struct test_process *process, struct bytes text)
{
	process_load(process, &(struct elf_fixture){
				      .machine = EM_ARM, .entry = THUMB_ENTRY, .text = text });
}

/* A function with 16 bytes of frame; its call returns to e. */
#define THUMB_FUNCTION                                                                     \
	0xb510 /* 8: push {r4, lr} */, 0xb082 /* a: sub sp, #8 */, 0x4798 /* c: blx r3 */, \
		0xb002 /* e: add sp, #8 */, 0xbd10 /* 10: pop {r4, pc} */, 0xbf00

static void every_instruction_of_a_function_finds_the_caller(UNUSED void **state)
{
	PROCESS(process);

	load(&process, HALVES(THUMB_START, THUMB_FUNCTION));
	process.registers[LR] = ROOT;
	assert_stack(&process, TEXT(0x8), NO_STACK, "=8 2 complete");
	process.registers[LR] = THUMB(0xe); /* stale, but plausible */
	assert_stack(&process, TEXT(0xa), WORDS(0, ROOT), "=a 2 complete");
	assert_stack(&process, TEXT(0xc), WORDS(0, THUMB(0xe), 0, ROOT), "=c 2 complete");
	assert_stack(&process, TEXT(0xe), WORDS(0, THUMB(0xe), 0, ROOT), "=e 2 complete");
	assert_stack(&process, TEXT(0x10), WORDS(0, ROOT), "=10 2 complete");
}

static void arm_and_thumb_alternate(UNUSED void **state)
{
	PROCESS(process);

	load(&process, HALVES(THUMB_START, THUMB_FUNCTION, 0x4010, 0xe92d, /* 14: push {r4, lr} */
			      0x8b02, 0xed2d,				   /* 18: vpush {d8} */
			      0xfff9, 0xfaff,				   /* 1c: blx 8 */
			      0x8b02, 0xecbd,				   /* 20: vpop {d8} */
			      0x8010, 0xe8bd /* 24: pop {r4, pc} */));
	assert_stack(&process, TEXT(0x10), WORDS(0, TEXT(0x20), 0, 0, 0, THUMB(0xe), 0, 0, 0, ROOT),
		     "=10 20 e 2 complete");
	assert_stack(&process, TEXT(0x1c), WORDS(0, 0, 0, ROOT), "=1c 2 complete");
}

static void a_conditional_epilogue_is_taken_whole(UNUSED void **state)
{
	PROCESS(process);

	load(&process, HALVES(THUMB_START, 0x0000, 0xe350, /* 8: cmp r0, #0 */
			      0xd008, 0x028d,		   /* c: addeq sp, sp, #8 */
			      0x8000, 0x18bd, /* 10: popne {pc}, which must not follow the add */
			      0xf004, 0x049d /* 14: ldreq pc, [sp], #4 */));
	assert_stack(&process, TEXT(0x8), WORDS(0, 0, ROOT), "=8 2 complete");
}

#define EIGHT_NOPS 0xbf00, 0xbf00, 0xbf00, 0xbf00, 0xbf00, 0xbf00, 0xbf00, 0xbf00

/* What is learnt of the code after the load must not be used before it. */
static void lr_is_believed_only_where_nothing_writes_it_before_the_return(UNUSED void **state)
{
	PROCESS(process);

	load(&process, HALVES(THUMB_START, 0xb082, /* 8: sub sp, #8 */
			      0xf8cd, 0xe004,	   /* a: str lr, [sp, #4] */
			      0x4686,		   /* e: mov lr, r0 */
			      0xbf00, 0xbf00,	   /* 10 */
			      0xf8dd, 0xe004,	   /* 14: ldr lr, [sp, #4] */
			      EIGHT_NOPS, EIGHT_NOPS, EIGHT_NOPS, EIGHT_NOPS, /* 18 */
			      0xb002,					      /* 58: add sp, #8 */
			      0x4770,					      /* 5a: bx lr */
			      0xb510, /* 5c: push {r4, lr} */
			      0x4798, /* 5e: blx r3 */
			      0xbd10 /* 60: pop {r4, pc} */));
	process.registers[LR] = ROOT;
	assert_stack(&process, TEXT(0x1a), WORDS(0, 0), "=1a 2 complete");
	assert_stack(&process, TEXT(0x22), WORDS(0, 0), "=22 2 complete");
	process.registers[LR] = THUMB(0x60); /* scratch, but plausible */
	assert_stack(&process, TEXT(0x12), WORDS(0, ROOT, 0, ROOT), "=12 2 complete");
}

static void a_frame_of_variable_size_uses_the_restored_r7(UNUSED void **state)
{
	PROCESS(process);

	load(&process, HALVES(THUMB_START, 0xb580, /* 8: push {r7, lr} */
			      0xaf00,		   /* a: add r7, sp, #0 */
			      0xebad, 0x0d00,	   /* c: sub sp, sp, r0 */
			      0x4798,		   /* 10: blx r3 */
			      0x46bd,		   /* 12: mov sp, r7 */
			      0xbd80 /* 14: pop {r7, pc} */));
	process.registers[R7] = STACK + 4;
	assert_stack(&process, TEXT(0x10), WORDS(0, STACK + 24, THUMB(0x12), 0, 0, 0, 0, ROOT),
		     "=10 12 2 complete");
}

static void a_call_that_never_returns_stays_in_its_function(UNUSED void **state)
{
	PROCESS(process);

	load(&process,
	     HALVES(THUMB_START, 0xb40c, /* 8: push {r2, r3}, as a variadic function does */
		    0xb510,		 /* a: push {r4, lr} */
		    0x4798,		 /* c: blx r3 */
		    0xb500,		 /* e: push {lr}, the next function */
		    0xbd00 /* 10: pop {pc} */));
	assert_stack(&process, TEXT(0x10), WORDS(THUMB(0xe), 0, THUMB(0xe), 0, 0, 0, ROOT, 0, 0),
		     "=10 e e 2 complete");
}

/* The full scans would follow all of such a function, anew for each of its calls. */
static void a_long_run_of_calls_takes_its_rule_from_the_prologue(UNUSED void **state)
{
	uint16_t text[106] = { THUMB_START, 0xb510 /* 8: push {r4, lr} */ };
	struct rule rule;
	PROCESS(process);

	for (size_t i = 5; i < 105; i++)
		text[i] = 0x4798; /* a to d0: blx r3 */
	text[105] = 0xe79a;	  /* d2: b a */
	load(&process, (struct bytes){ (const void *)text, sizeof(text) });
	assert_stack(&process, TEXT(0xc), WORDS(0, ROOT), "=c 2 complete");

	struct view code = image_view(process.image);

	arm_flow_forget(&process.unwinder->flow);
	assert_int_equal(
		arm_shortcut(&process.unwinder->flow, &code, FIXTURE_TEXT + 0xc + 1, false, &rule),
		ARM_FOUND_RETURN);
	assert_int_equal(rule.cfa.offset, 8);
}

static void a_function_that_saves_nothing_is_entered_from_lr(UNUSED void **state)
{
	PROCESS(process);

	load(&process, HALVES(THUMB_START, 0xb508, /* 8: push {r3, lr} */
			      0xf000, 0xf801,	   /* a: bl 10 */
			      0x4770,		   /* e: bx lr, the next function */
			      0x2001,		   /* 10: movs r0, #1, and the one after */
			      0x4798,		   /* 12: blx r3 */
			      0x2002,		   /* 14: movs r0, #2 */
			      0x4798,		   /* 16: blx r3 */
			      0xde00 /* 18: udf */));
	process.registers[LR] = THUMB(0xe);
	assert_stack(&process, TEXT(0x12), WORDS(0, ROOT), "=12 e 2 complete");
	process.registers[LR] = THUMB(0x14);
	assert_stack(&process, TEXT(0x14), WORDS(0, ROOT), "=14 gap 2 complete");
}

static void a_literal_is_taken_for_neither_epilogue_nor_prologue(UNUSED void **state)
{
	PROCESS(process);

	load(&process, HALVES(THUMB_START, 0xb570, /* 8: push {r4, r5, r6, lr} */
			      0x4801,		   /* a: ldr r0, [pc, #4] */
			      0xb118,		   /* c: cbz r0, 16 */
			      0x4798,		   /* e: blx r3 */
			      0xbd00, 0xb500, /* 10: a literal that reads as pop {pc}; push {lr} */
			      0xbf00,	      /* 14: nop */
			      0xe7fe /* 16: b 16 */));
	process.registers[LR] = THUMB(0x10);
	assert_stack(&process, TEXT(0x16), WORDS(THUMB(0x10), 0, 0, ROOT), "=16 2 complete");
	assert_stack(&process, TEXT(0xa), WORDS(THUMB(0x10), 0, 0, ROOT), "=a 2 complete");
}

static void a_computed_goto_is_not_a_tail_call(UNUSED void **state)
{
	PROCESS(process);

	load(&process, HALVES(THUMB_START, 0xb510, /* 8: push {r4, lr} */
			      0x4710,		   /* a: bx r2 */
			      0x4798,		   /* c: blx r3 */
			      0x4710 /* e: bx r2 */));
	process.registers[LR] = THUMB(0xe);
	assert_stack(&process, TEXT(0xe), WORDS(0, ROOT), "=e 2 complete");
}

static void a_switch_has_only_the_cases_of_its_guard(UNUSED void **state)
{
	PROCESS(process);

	load(&process, HALVES(THUMB_START, 0x2801, /* 8: cmp r0, #1 */
			      0xd802,		   /* a: bhi 12 */
			      0xe8df, 0xf000,	   /* c: tbb [pc, r0] */
			      0x0303,		   /* 10: both cases are at 16 */
			      0xde04, /* 12: udf, which as a third case would lead to 18 */
			      0xde00, /* 14: udf */
			      0xbd10, /* 16: pop {r4, pc} */
			      0xbd00 /* 18: pop {pc} */));
	assert_stack(&process, TEXT(0xc), WORDS(THUMB(2), 0), "=c gap 2 complete");
	assert_stack(&process, TEXT(0xc), WORDS(0, ROOT), "=c 2 complete");
}

static void stubs_and_tail_calls_return_through_lr(UNUSED void **state)
{
	PROCESS(process);

	load(&process, HALVES(THUMB_START, 0xe8bd, 0x4010, /* 8: pop {r4, lr} */
			      0x4778, 0x46c0,		   /* c: bx pc */
			      0xc600, 0xe28f,		   /* 10: add ip, pc, #0 */
			      0xf004, 0xe5bc /* 14: ldr pc, [ip, #4]! */));
	assert_stack(&process, TEXT(0x8), WORDS(0, ROOT), "=8 2 complete");
	process.registers[LR] = ROOT;
	assert_stack(&process, TEXT(0x10), NO_STACK, "=10 2 complete");
	assert_stack(&process, VECTORS + 0xfe0, NO_STACK, "=ffff0fe0 2 complete");
}

static void a_thread_ends_where_clone_exits(UNUSED void **state)
{
	PROCESS(process);

	load(&process, HALVES(THUMB_START, THUMB_FUNCTION, 0x4798, /* 14: blx r3 */
			      0x2701,				   /* 16: movs r7, #1 */
			      0xdf00 /* 18: svc 0 */));
	assert_stack(&process, TEXT(0x10), WORDS(0, THUMB(0x16)), "=10 16 complete");
	/* Just out of the system call. */
	process.registers[1] = STACK;
	process.registers[R7] = 120;
	assert_stack(&process, TEXT(0x14), NO_STACK, "=14 complete");
}

static void a_cut_stack_says_why(UNUSED void **state)
{
	PROCESS(process);

	load(&process, HALVES(THUMB_START, THUMB_FUNCTION));
	assert_stack(&process, TEXT(0x10), WORDS(0, THUMB(0xe), 0, 0, 0), "=10 e snapshot");
	assert_stack(&process, TEXT(0x10), WORDS(0, THUMB(0xa)), "=10 no-rule"); /* after no call */
	assert_stack(&process, TEXT(0x10), WORDS(0, 0x1235), "=10 no-rule");	 /* in no mapping */
	assert_stack(&process, TEXT(0x10), WORDS(0, VECTORS), "=10 no-rule");
	assert_stack(&process, 0x1234, NO_STACK, "=1234 no-rule");
	assert_null(process.frames[0].object);
}

static void depth_is_limited_only_by_the_caller(UNUSED void **state)
{
	uint32_t stack[MAX_TEST_FRAMES][4];
	PROCESS(process);

	load(&process, HALVES(THUMB_START, THUMB_FUNCTION));
	for (size_t i = 0; i < MAX_TEST_FRAMES; i++)
		stack[i][0] = stack[i][1] = stack[i][2] = stack[i][3] = THUMB(0xe);
	struct unwind_result result =
		process_unwind(&process, TEXT(0xe), (struct bytes){ stack, sizeof(stack) });

	assert_int_equal(result.end, UNWIND_CUT_DEPTH);
	assert_int_equal(result.count, MAX_TEST_FRAMES);
	stack[MAX_TEST_FRAMES - 2][3] = ROOT;
	result = process_unwind(&process, TEXT(0xe), (struct bytes){ stack, sizeof(stack) });
	assert_int_equal(result.end, UNWIND_COMPLETE);
	assert_int_equal(result.count, MAX_TEST_FRAMES);
}

/* The handler is about to return; the signal came at the first instruction of the function. */
static void check_signal(uint32_t restorer, size_t siginfo_words, const char *expected)
{
	uint32_t stack[64] = { 0, restorer }, *registers = stack + 2 + siginfo_words + 8;
	PROCESS(process);

	load(&process,
	     HALVES(THUMB_START, THUMB_FUNCTION, 0xf04f, 0x0777, 0xdf00, /* 14: sigreturn */
		    0xf04f, 0x07ad, 0xdf00 /* 1a: rt_sigreturn */));
	registers[13] = STACK + sizeof(stack);
	registers[14] = ROOT;
	registers[15] = TEXT(0x8);
	registers[16] = 0x30; /* user mode, Thumb */
	assert_stack(&process, TEXT(0x10), ((struct bytes){ stack, sizeof(stack) }), expected);
}

static void signal_frames_give_exact_addresses(UNUSED void **state)
{
	check_signal(THUMB(0x14), 0, "=10 =14 =8 2 complete");
	check_signal(THUMB(0x1a), 32, "=10 =1a =8 2 complete");
	check_signal(SIGPAGE + 0x41, 0, "=10 =60000040 =8 2 complete");
	check_signal(SIGPAGE + 0x4c, 32, "=10 =6000004c =8 2 complete");
}

static void a_system_call_belongs_to_the_function_that_made_it(UNUSED void **state)
{
	PROCESS(process);

	load(&process, HALVES(THUMB_START, 0xdf00 /* 8: svc 0 */, 0xbd80 /* a: pop {r7, pc} */));
	process.input.in_kernel = true;
	assert_stack(&process, TEXT(0xa), WORDS(0, ROOT), "a 2 complete");
	assert_stack(&process, TEXT(0x8), WORDS(0, ROOT), "=8 2 complete"); /* a page fault */
}

static void generated_code_gets_a_caller_only_if_the_stack_agrees(UNUSED void **state)
{
	PROCESS(process);

	load(&process, HALVES(THUMB_START, THUMB_FUNCTION));
	process.registers[LR] = THUMB(0xe);
	assert_stack(&process, JIT, WORDS(0, 0, 0, ROOT), "=50000000 e 2 complete");
	assert_stack(&process, JIT, WORDS(0, 0, 0, 0), "=50000000 no-rule");
	process.registers[R11] = STACK + 4;
	assert_stack(&process, JIT, WORDS(0, 0, ROOT, 0), "=50000000 2 complete");
}

static void a_32_bit_task_unwinds_on_a_64_bit_kernel(UNUSED void **state)
{
	PROCESS(process);

	load(&process, HALVES(THUMB_START, THUMB_FUNCTION));
	process.input.machine = UNWIND_AARCH64;
	process.registers[LR] = UINT64_C(0xdead) << 32 | ROOT;
	assert_stack(&process, TEXT(0x8), NO_STACK, "=8 2 complete");
	process.input.machine = UNWIND_X86_64;
	assert_stack(&process, TEXT(0x8), NO_STACK, "=8 no-rule");
}

static void a_freed_image_leaves_nothing_in_the_caches(UNUSED void **state)
{
	PROCESS(process);

	for (int i = 0; i < 8; i++) {
		load(&process, HALVES(THUMB_START, 0xbd00 /* pop {pc} */));
		assert_stack(&process, TEXT(0x8), WORDS(ROOT, 0), "=8 2 complete");
		load(&process, HALVES(THUMB_START, 0xbd10 /* pop {r4, pc} */));
		assert_stack(&process, TEXT(0x8), WORDS(0, ROOT), "=8 2 complete");
	}
}

static void outer_frames_are_reused_only_while_they_hold(UNUSED void **state)
{
	PROCESS(process);

	/* The second function's call returns to 1a. */
	load(&process, HALVES(THUMB_START, THUMB_FUNCTION, THUMB_FUNCTION));
	process.input.code_version = 1;
	assert_stack(&process, TEXT(0x10), WORDS(0, THUMB(0xe), 0, 0, 0, THUMB(0xe), 0, 0, 0, ROOT),
		     "=10 e e 2 complete");
	assert_stack(&process, TEXT(0x1c), WORDS(0, THUMB(0xe), 0, 0, 0, THUMB(0xe), 0, 0, 0, ROOT),
		     "=1c e e 2 complete");
	assert_stack(&process, TEXT(0x10),
		     WORDS(0, THUMB(0xe), 0, 0, 0, THUMB(0x1a), 0, 0, 0, ROOT),
		     "=10 e 1a 2 complete");
	assert_stack(&process, TEXT(0x10),
		     WORDS(0, THUMB(0x1a), 0, 0, 0, THUMB(0x1a), 0, 0, 0, ROOT),
		     "=10 1a 1a 2 complete");
	assert_stack(&process, TEXT(0x10), WORDS(0, THUMB(0x1a), 0, 0, 0, THUMB(0x1a), 0, 0, 0),
		     "=10 1a 1a snapshot");
	assert_stack(&process, TEXT(0x10), WORDS(0, THUMB(0x1a), 0, 0, 0, ROOT),
		     "=10 1a 2 complete");

	/* Other code at the same addresses: this frame has 8 bytes. */
	load(&process, HALVES(THUMB_START, THUMB_FUNCTION, 0xb510, 0xbf00, 0x4798, 0xbf00, 0xbd10));
	process.input.code_version = 2;
	assert_stack(&process, TEXT(0x10), WORDS(0, THUMB(0x1a), 0, THUMB(0xe), 0, ROOT, 0, ROOT),
		     "=10 1a e 2 complete");
}

static void reuse_never_changes_a_stack(UNUSED void **state)
{
	static const uint32_t returns[] = { THUMB(0xe), THUMB(0xe), THUMB(0x1a), THUMB(0x1a) };
	uint32_t stack[400] = { 0 };
	unsigned seed = 1, complete = 0;
	PROCESS(fresh);
	PROCESS(reusing);

	load(&fresh, HALVES(THUMB_START, THUMB_FUNCTION, THUMB_FUNCTION));
	load(&reusing, HALVES(THUMB_START, THUMB_FUNCTION, THUMB_FUNCTION));
	reusing.input.code_version = 1;
	for (size_t i = 3; i < ARRAY_SIZE(stack); i += 4)
		stack[i] = i == ARRAY_SIZE(stack) - 1 ? ROOT : THUMB(0xe);
	for (unsigned round = 0; round < 3000; round++) {
		CLEANUP(buffer_free) struct buffer expected = { 0 };
		uint32_t *changed = &stack[rand_r(&seed) % 99 * 4 + 3], before = *changed;
		struct bytes copy = { stack, sizeof(stack) - (round % 11 ? 0 : 40) };

		/* Mostly another caller from now on; now and then an early end, or none. */
		*changed = round % 5 ? returns[rand_r(&seed) % 4] : round % 2 ? ROOT : 0;
		assert_stack(&reusing, TEXT(0xc), copy,
			     process_describe(&fresh, TEXT(0xc), copy, &expected));
		complete += strstr(buffer_text(&expected), "complete") != NULL;
		if (round % 5 == 0)
			*changed = before;
	}
	assert_in_range(complete, 2000, 2900);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_instruction_of_a_function_finds_the_caller),
		cmocka_unit_test(arm_and_thumb_alternate),
		cmocka_unit_test(a_conditional_epilogue_is_taken_whole),
		cmocka_unit_test(lr_is_believed_only_where_nothing_writes_it_before_the_return),
		cmocka_unit_test(a_frame_of_variable_size_uses_the_restored_r7),
		cmocka_unit_test(a_call_that_never_returns_stays_in_its_function),
		cmocka_unit_test(a_long_run_of_calls_takes_its_rule_from_the_prologue),
		cmocka_unit_test(a_function_that_saves_nothing_is_entered_from_lr),
		cmocka_unit_test(a_literal_is_taken_for_neither_epilogue_nor_prologue),
		cmocka_unit_test(a_computed_goto_is_not_a_tail_call),
		cmocka_unit_test(a_switch_has_only_the_cases_of_its_guard),
		cmocka_unit_test(stubs_and_tail_calls_return_through_lr),
		cmocka_unit_test(a_thread_ends_where_clone_exits),
		cmocka_unit_test(a_cut_stack_says_why),
		cmocka_unit_test(depth_is_limited_only_by_the_caller),
		cmocka_unit_test(signal_frames_give_exact_addresses),
		cmocka_unit_test(a_system_call_belongs_to_the_function_that_made_it),
		cmocka_unit_test(generated_code_gets_a_caller_only_if_the_stack_agrees),
		cmocka_unit_test(a_32_bit_task_unwinds_on_a_64_bit_kernel),
		cmocka_unit_test(a_freed_image_leaves_nothing_in_the_caches),
		cmocka_unit_test(outer_frames_are_reused_only_while_they_hold),
		cmocka_unit_test(reuse_never_changes_a_stack),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

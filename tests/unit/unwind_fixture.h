/* A made-up process with one image, for the unwinder's tests and fuzzers. */
#pragma once

#include "elf_fixture.h"
#include "unwind/unwind.h"

/* Run-time addresses. */
#define TEXT(offset) (UINT32_C(0x40000000) + FIXTURE_TEXT + (offset))
#define THUMB(offset) (TEXT(offset) + 1)
#define JIT UINT32_C(0x50000000)
#define SIGPAGE UINT32_C(0x60000000)
#define STACK UINT32_C(0x7e000000)
#define VECTORS UINT32_C(0xffff0000)

enum {
	MAX_TEST_FRAMES = 1024
};

struct test_process {
	struct unwinder *unwinder;
	struct elf_file *file;
	struct unwind_image *image;
	struct buffer companions[2]; /* by enum unwind_companion; empty for none */
	unsigned companions_asked;
	uint64_t registers[UNWIND_MAX_REGISTERS];
	struct unwind_input input;
	struct unwind_frame frames[MAX_TEST_FRAMES];
};

/* Frames get whole addresses as offsets, except in the image. */
static inline bool process_locate(void *context, uint64_t address, struct unwind_place *place)
{
	struct test_process *process = context;
	uint64_t offset = address - (TEXT(0) - FIXTURE_TEXT), page = address & ~UINT64_C(0xfff);

	if (offset < FIXTURE_LOADED) {
		*place = (struct unwind_place){ UNWIND_IN_IMAGE, process->image, offset, process };
		return true;
	}
	*place = (struct unwind_place){ UNWIND_IN_ANONYMOUS, NULL, address, &process->input };
	if (page != JIT)
		place->kind = page == SIGPAGE ? UNWIND_IN_SIGPAGE : UNWIND_IN_VECTORS;
	return page == JIT || page == SIGPAGE || page == VECTORS;
}

static inline bool process_open_companion(void *context, UNUSED const struct elf_file *file,
					  enum unwind_companion kind, struct byte_source *source)
{
	struct test_process *process = context;
	const struct buffer *contents = &process->companions[kind];

	process->companions_asked++;
	return contents->count &&
	       byte_source_from_fd(source, fixture_descriptor(contents->items, contents->count));
}

/* Takes over the file and replaces the image; the unwinder stays. A zeroed process is ready. */
static inline void process_map(struct test_process *process, struct elf_file *file)
{
	unsigned machine = elf_file_machine(file);

	unwind_image_free(process->image);
	elf_file_free(process->file);
	if (!process->unwinder)
		process->unwinder = unwinder_new();
	process->file = file;
	process->image = unwind_image_new(file, process_open_companion, process);
	process->input = (struct unwind_input){
		.machine = machine == EM_X86_64 ? UNWIND_X86_64 : UNWIND_AARCH64,
		.is_32_bit = machine == EM_ARM,
		.registers = process->registers,
		.locate = process_locate,
		.context = process,
	};
	if (machine == EM_ARM)
		process->input.machine = UNWIND_ARM;
}

static inline void process_load(struct test_process *process, const struct elf_fixture *fixture)
{
	process_map(process, fixture_open(fixture));
}

static inline void process_release(struct test_process *process)
{
	unwinder_free(process->unwinder);
	unwind_image_free(process->image);
	elf_file_free(process->file);
	buffer_free(&process->companions[UNWIND_TABLE]);
	buffer_free(&process->companions[UNWIND_DEBUG_FILE]);
}

/* The other registers stay as the test has set them. */
static inline struct unwind_result process_unwind(struct test_process *process, uint64_t pc,
						  struct bytes stack)
{
	static const uint8_t sp_and_pc[][2] = {
		[UNWIND_ARM] = { 13, 15 }, [UNWIND_X86_64] = { 7, 8 }, [UNWIND_AARCH64] = { 31, 32 }
	};
	const uint8_t *numbers = sp_and_pc[process->input.machine];
	bool compat = process->input.machine == UNWIND_AARCH64 && process->input.is_32_bit;

	process->registers[compat ? 13 : numbers[0]] = STACK;
	process->registers[numbers[1]] = pc;
	process->input.stack = stack.start;
	process->input.stack_size = stack.size;
	return unwind_stack(process->unwinder, &process->input, process->frames, MAX_TEST_FRAMES);
}

/*
 * As "=4 1a complete": hexadecimal offsets into the text, or addresses outside the image, with "="
 * before an exact one, and how the stack ends.
 */
static inline const char *process_describe(struct test_process *process, uint64_t pc,
					   struct bytes stack, struct buffer *text)
{
	static const char *const ends[] = { "complete", "snapshot", "no-rule", "depth" };
	struct unwind_result result = process_unwind(process, pc, stack);

	for (size_t i = 0; i < result.count; i++) {
		const struct unwind_frame *frame = &process->frames[i];

		if (frame->is_gap) {
			buffer_printf(text, "gap ");
			continue;
		}
		buffer_printf(text, "%s%x ", frame->exact ? "=" : "",
			      (unsigned)frame->offset -
				      (frame->object == process ? FIXTURE_TEXT : 0));
	}
	buffer_printf(text, "%s", ends[result.end]);
	return buffer_text(text);
}

/* For cmocka. */
#define assert_stack(process, pc, stack, expected)                                           \
	do {                                                                                 \
		CLEANUP(buffer_free) struct buffer text_ = { 0 };                            \
		assert_string_equal(process_describe(process, pc, stack, &text_), expected); \
	} while (0)

#define PROCESS(name) CLEANUP(process_release) struct test_process name = { 0 }

/* Thumb code for the first 8 bytes of a text: an entry point, whose call returns to 2. */
#define THUMB_START 0x4798 /* blx r3 */, 0xde00, 0xde00, 0xde00 /* udf */
#define THUMB_ENTRY (FIXTURE_TEXT + 1)

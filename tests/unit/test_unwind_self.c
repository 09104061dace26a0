/* Unwinds this very program, through the C library and a real signal frame. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* base/error.h has its own */

#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <sys/auxv.h>

#include "../bench/unwind/snapshot.h"
#include "base/vec.h"
#include "unwind/unwind.h"

#define NOINLINE __attribute__((noinline))

#if defined(__arm__)
#define MACHINE UNWIND_ARM
#elif defined(__aarch64__)
#define MACHINE UNWIND_AARCH64
#else
#define MACHINE UNWIND_X86_64
#endif

enum {
	DEPTH = 600,
	MAX_FRAMES = 1024,
	STACK_SIZE = 1 << 18
};

struct code {
	uintptr_t start, end, offset;
	struct elf_file *file;
	struct unwind_image *image;
};

/* Signal handlers and qsort() pass no context. */
static struct {
	VEC(struct code) mappings;
	VEC(uintptr_t) returns; /* as the compiler knows them, outermost first */
	uint64_t registers[SNAPSHOT_REGISTERS];
	uint8_t stack[STACK_SIZE];
	size_t stack_size;
} self;

#define NOTE_RETURN() assert_true(vec_push(&self.returns, (uintptr_t)__builtin_return_address(0)))
/* Keeps the call before it from becoming a jump. */
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

static int add_object(struct dl_phdr_info *object, UNUSED size_t size, UNUSED void *context)
{
	const char *path = *object->dlpi_name ? object->dlpi_name : "/proc/self/exe";
	struct error error;

	for (const ElfW(Phdr) *segment = object->dlpi_phdr;
	     segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;
		struct code code = { start, start + segment->p_memsz, segment->p_offset, NULL,
				     NULL };

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		code.file = start == getauxval(AT_SYSINFO_EHDR)
				    ? elf_file_from_memory((const void *)start, segment->p_filesz,
							   &error)
				    : elf_file_open(open(path, O_RDONLY | O_CLOEXEC), &error);
		assert_non_null(code.file);
		code.image = unwind_image_new(code.file, NULL, NULL);
		assert_true(vec_push(&self.mappings, code));
	}
	return 0;
}

static bool locate(UNUSED void *context, uint64_t address, struct unwind_place *place)
{
	vec_for_each(code, &self.mappings) {
		if (address >= code->start && address < code->end) {
			*place =
				(struct unwind_place){ UNWIND_IN_IMAGE, code->image,
						       address - code->start + code->offset, code };
			return true;
		}
	}
	return false;
}

__attribute__((no_sanitize("address"))) static void
take_snapshot(UNUSED int number, UNUSED siginfo_t *info, void *context)
{
	uintptr_t sp = copy_registers(&((ucontext_t *)context)->uc_mcontext, self.registers);

	/* The kernel puts the random bytes above the first frame. */
	self.stack_size = MIN(getauxval(AT_RANDOM) - sp, STACK_SIZE);
	for (size_t i = 0; i < self.stack_size; i++)
		self.stack[i] = ((const volatile uint8_t *)sp)[i];
}

static NOINLINE void inside_handler(void)
{
	NOTE_RETURN();
	raise(SIGUSR2);
	NO_TAIL_CALL();
}

static void handler(UNUSED int number)
{
	inside_handler(); /* NOLINT(bugprone-signal-handler): the signal comes only from raise() */
	NO_TAIL_CALL();
}

static NOINLINE int compare(UNUSED const void *a, UNUSED const void *b)
{
	/* AddressSanitizer's qsort() compares more than once. */
	if (self.stack_size)
		return 0;
	NOTE_RETURN();
	raise(SIGUSR1);
	NO_TAIL_CALL();
	return 0;
}

static NOINLINE void descend(int depth)
{
	char pair[2] = { 0 };

	NOTE_RETURN();
	if (depth)
		descend(depth - 1);
	else
		qsort(pair, 2, 1, compare);
	NO_TAIL_CALL();
}

static size_t count_returns_in(const struct unwind_frame *frames, size_t count)
{
	size_t found = 0;

	while (count-- && found < self.returns.count) {
		const struct code *code = frames[count].object;

		found += frames[count].offset - code->offset + code->start ==
			 (self.returns.items[found] & ~(uintptr_t)(MACHINE == UNWIND_ARM));
	}
	return found;
}

static void our_own_stack_is_complete_and_in_order(UNUSED void **state)
{
	struct sigaction first = { .sa_handler = handler };
	struct sigaction second = { .sa_sigaction = take_snapshot, .sa_flags = SA_SIGINFO };
	CLEANUP(unwinder_freep) struct unwinder *unwinder = unwinder_new();

#if !defined(__arm__) && !defined(HAVE_CFI_UNWINDER)
	skip();
#endif
	assert_int_equal(sigaction(SIGUSR1, &first, NULL), 0);
	assert_int_equal(sigaction(SIGUSR2, &second, NULL), 0);
	descend(DEPTH);
	dl_iterate_phdr(add_object, NULL);

	struct unwind_input input = { .machine = MACHINE,
				      .is_32_bit = MACHINE == UNWIND_ARM,
				      .in_kernel = true,
				      .registers = self.registers,
				      .stack = self.stack,
				      .stack_size = self.stack_size,
				      .locate = locate,
				      .code_version = 1 };

	/* The second walk meets the first. */
	for (int walk = 0; walk < 2; walk++) {
		struct unwind_frame frames[MAX_FRAMES] = { 0 };
		struct unwind_result result = unwind_stack(unwinder, &input, frames, MAX_FRAMES);

		assert_int_equal(result.end, UNWIND_COMPLETE);
		assert_int_equal(count_returns_in(frames, result.count), DEPTH + 3);
	}
	vec_for_each(code, &self.mappings) {
		unwind_image_free(code->image);
		elf_file_free(code->file);
	}
	vec_free(&self.mappings);
	vec_free(&self.returns);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(our_own_stack_is_complete_and_in_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

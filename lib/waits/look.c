#include "waits/look.h"

#include <linux/futex.h>

#include "base/text.h"

/* Where a system call's values are among the sampled registers; -1 for nowhere. */
static const struct register_places {
	int8_t arguments[SYSCALL_ARGUMENTS], number, sp, pc;
	uint16_t futex;
} places_of[] = {
	[UNWIND_ARM] = { { 0, 1, 2, 3, 4, 5 }, 7, 13, 15, 240 },
	[UNWIND_X86_64] = { { 5, 4, 3, 11, 9, 10 }, -1, 7, 8, 202 },
	[UNWIND_AARCH64] = { { 0, 1, 2, 3, 4, 5 }, 8, 31, 32, 98 },
};

#define FUTEX_TIME64 422
#define LOCK_PI2 13
/* glibc's lock word, while others wait for it. */
#define LOCK_CONTENDED 2

void look_free(struct look *look)
{
	if (look->has_memory)
		look->access->close(look->access->context, &look->memory);
	look->has_memory = false;
	buffer_free(&look->stack);
}

static char *text_of(const struct look *look, enum proc_file_kind kind, uint32_t tid,
		     struct buffer *text)
{
	struct proc_file file = look->thread;

	file.kind = kind;
	file.tid = tid;
	return access_text(look->access, file, text);
}

enum look_result look_at_thread(struct look *look)
{
	CLEANUP(buffer_free) struct buffer buffer = { 0 };
	char *text = text_of(look, PROC_SYSCALL, look->thread.tid, &buffer);

	if (!text)
		return LOOK_FAILED;
	if (*text == 'r')
		return LOOK_RUNNING;
	/* Outside a system call, as in a page fault, no arguments follow the number. */
	look->syscall = strtoll(text, &text, 10);
	for (size_t i = 0; look->syscall >= 0 && i < SYSCALL_ARGUMENTS; i++)
		look->arguments[i] = strtoull(text, &text, 16);
	look->sp = strtoull(text, &text, 16);
	look->pc = strtoull(text, NULL, 16);
	return LOOK_ASLEEP;
}

static ssize_t read_memory(struct look *look, uint64_t address, void *bytes, size_t size)
{
	const struct file_access *access = look->access;
	struct proc_file file = look->thread;

	file.kind = PROC_MEMORY;
	file.tid = look->living_thread;
	if (!look->has_memory)
		look->has_memory = access->open(access->context, &file, &look->memory, NULL);
	if (!look->has_memory)
		return -1;
	return access->read(access->context, &look->memory, address, bytes, size);
}

/* No 64-bit program has both its code and its stack that low. */
static bool is_32_bit(const struct look *look)
{
	return (look->sp | look->pc) <= UINT32_MAX;
}

static const struct register_places *places_for(const struct look *look)
{
	return &places_of[SAMPLED_MACHINE == UNWIND_AARCH64 && is_32_bit(look) ? UNWIND_ARM
									       : SAMPLED_MACHINE];
}

static void set_register(struct sample_record *record, int place, uint64_t value)
{
	if (place < 0)
		return;
	record->registers[place] = value;
	record->missing_registers &= ~(UINT64_C(1) << place);
}

bool look_at_stack(struct look *look, uint32_t stack_size, struct sample_record *record)
{
	const struct register_places *places = places_for(look);
	uint8_t *room = buffer_extend(&look->stack, stack_size);
	ssize_t size = room ? read_memory(look, look->sp, room, stack_size) : -1;

	if (size <= 0)
		return false;
	*record = (struct sample_record){ .pid = look->thread.pid,
					  .tid = look->thread.tid,
					  .cpu = CPU_UNKNOWN,
					  .in_kernel = true,
					  .has_registers = true,
					  .is_32_bit = is_32_bit(look),
					  .missing_registers = UINT64_MAX,
					  .stack = reader_of(room, (size_t)size) };
	for (size_t i = 0; look->syscall >= 0 && i < SYSCALL_ARGUMENTS; i++)
		set_register(record, places->arguments[i], look->arguments[i]);
	if (look->syscall >= 0)
		set_register(record, places->number, (uint64_t)look->syscall);
	set_register(record, places->sp, look->sp);
	set_register(record, places_of[SAMPLED_MACHINE].pc, look->pc);
	return true;
}

const char *look_at_kernel(const struct look *look, struct buffer *text)
{
	char *name = text_of(look, PROC_WCHAN, look->thread.tid, text);

	return name && *name != '0' ? text_trim(name) : NULL;
}

/* Condition variables, semaphores and others wait on a futex too, but not for these values. */
static bool may_wait_for_mutex(const struct look *look)
{
	uint32_t operation = (uint32_t)look->arguments[1] & (uint32_t)FUTEX_CMD_MASK;
	uint32_t expected = (uint32_t)look->arguments[2];

	if (look->syscall != places_for(look)->futex && look->syscall != FUTEX_TIME64)
		return false;
	if (operation == FUTEX_LOCK_PI || operation == LOCK_PI2)
		return true;
	return (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) &&
	       (expected == LOCK_CONTENDED || expected & FUTEX_WAITERS);
}

/* The start of glibc's struct __pthread_mutex_s. */
struct glibc_mutex {
	uint32_t lock, count, owner;
	uint32_t users_and_kind[2]; /* the other way round in a 32-bit program */
};

static uint32_t read_owner(struct look *look)
{
	struct glibc_mutex mutex;

	if (read_memory(look, look->arguments[0], &mutex, sizeof(mutex)) != sizeof(mutex))
		return 0;

	uint32_t users = mutex.users_and_kind[is_32_bit(look)];
	/* A robust or priority-inheriting mutex has its owner in the lock word too. */
	bool is_locked =
		mutex.lock == LOCK_CONTENDED || (mutex.lock & FUTEX_TID_MASK) == mutex.owner;

	return is_locked && users && users <= UINT16_MAX ? mutex.owner : 0;
}

/* The ID that a thread knows itself by, in the innermost PID namespace. */
static uint32_t inner_tid(const struct look *look, uint32_t tid)
{
	CLEANUP(buffer_free) struct buffer buffer = { 0 };
	const char *status = text_of(look, PROC_STATUS, tid, &buffer);

	return status ? proc_inner_id(status, "\nNSpid:", tid) : 0;
}

uint32_t look_for_owner(struct look *look, const struct process *process)
{
	uint32_t owner = may_wait_for_mutex(look) ? read_owner(look) : 0;

	if (!owner)
		return 0;
	if (inner_tid(look, look->thread.tid) == look->thread.tid)
		return process_find_thread(process, owner) ? owner : 0;
	vec_for_each(thread, &process->threads)
		if (inner_tid(look, (uint32_t)thread->tid) == owner)
			return (uint32_t)thread->tid;
	return 0;
}

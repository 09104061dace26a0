/*
 * A look from outside at a thread that sleeps. The kernel shows a few of its registers in /proc,
 * and its stack is read from its memory. The thread is neither stopped nor woken.
 */
#pragma once

#include "tasks/tasks.h"

#define SYSCALL_ARGUMENTS 6

struct look {
	/* Set these three, and zero the rest. */
	const struct file_access *access;
	struct proc_file thread; /* its pid, tid and user */
	uint32_t living_thread;	 /* 0 for the first, whose memory is quickest to open */

	int64_t syscall; /* negative outside one */
	uint64_t arguments[SYSCALL_ARGUMENTS], sp, pc;

	struct open_file memory;
	bool has_memory;
	struct buffer stack;
};

enum look_result {
	LOOK_ASLEEP,
	LOOK_RUNNING, /* or ready to */
	LOOK_FAILED,  /* errno tells why */
};

void look_free(struct look *look);
/* This comes before the others. */
enum look_result look_at_thread(struct look *look);
/* Makes the record of a sample, as far as a look can. It points into `look`. */
bool look_at_stack(struct look *look, uint32_t stack_size, struct sample_record *record);
/* The kernel's function that it sleeps in, or NULL. It lives in `text`. */
const char *look_at_kernel(const struct look *look, struct buffer *text);
/* The thread of `process` that owns the glibc mutex that it waits for, or 0. */
uint32_t look_for_owner(struct look *look, const struct process *process);

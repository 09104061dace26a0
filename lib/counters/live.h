/* A running process as a source of counters. It is never stopped or written to. */
#pragma once

#include "counters/memory.h"
#include "tasks/proc_files.h"

struct process_life {
	uint64_t started; /* in nanoseconds since boot */
	bool is_fork;	  /* it has not called exec, so it may have its parent's counts */
	bool is_over;	  /* its first thread has ended, or it is the kernel's */
	char name[16];
};

/* False if there is no such process. */
bool process_life_read(uint32_t pid, struct process_life *life);

struct live_process {
	uint32_t pid;
	struct proc_opener opener;
	struct process_life life;
	uint32_t task;	    /* one of its threads that is alive */
	uint64_t stack_end; /* it moves with each exec */
	struct memory memory;
	int fd; /* owned by `memory` */
};

/* Zero it and set the first two members. Free it even on failure. */
bool live_process_open(struct live_process *process, struct error *error);
void live_process_free(struct live_process *process);
/* The ELF file that is mapped there, even if it has been deleted; or NULL. */
struct elf_file *live_process_file(const struct live_process *process, const struct region *region,
				   struct error *error);
/* After reading: false if its memory went away meanwhile, so that the reading has holes. */
bool live_process_is_unchanged(const struct live_process *process);

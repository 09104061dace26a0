/* The processes that are being sampled, kept up to date by records that come in time order. */
#pragma once

#include "tasks/process.h"

struct process_entry {
	uint64_t pid;
	struct process *process;
};

struct tasks {
	uint32_t root; /* only it and its descendants are followed; 0 follows all */
	struct images images;
	VEC(struct process_entry) processes; /* sorted */
};

void tasks_free(struct tasks *tasks);
/* Reads /proc for the processes to follow, and notes those that have gone. */
void tasks_scan(struct tasks *tasks, int64_t now);
/* Frees what exited a while ago; a task is still sampled for a moment after its exit record. */
void tasks_sweep(struct tasks *tasks, int64_t now);
struct process *tasks_find(const struct tasks *tasks, uint32_t pid);
/* For a sample. NULL if the process is not followed. Valid until the next call on `tasks`. */
struct thread *tasks_find_thread(struct tasks *tasks, uint32_t pid, uint32_t tid, int64_t now,
				 struct process **process);
/* Takes any record, and acts on fork, comm, mmap and exit. */
void tasks_apply(struct tasks *tasks, struct reader record, int64_t now);

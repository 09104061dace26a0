/* The recorded processes, kept up to date by records that come in time order. Never reads /proc. */
#pragma once

#include "perfdata/files.h"
#include "tasks/process.h"

/* A zeroed one is empty. */
struct recorded_processes {
	struct intern pids;
	VEC(struct process *) all; /* by PID's number */
};

void recorded_processes_free(struct recorded_processes *processes);

/* These add the process if it is new. They give NULL or false when memory runs out. */
struct process *recorded_process(struct recorded_processes *processes, uint32_t pid);
struct thread *recorded_thread(struct process *process, uint32_t tid);
/* `was_running` is for the records that perf makes up for what it finds at its start. */
bool recorded_processes_fork(struct recorded_processes *processes, const struct task_record *fork,
			     bool was_running);
bool recorded_processes_name(struct recorded_processes *processes, const struct comm_record *comm);

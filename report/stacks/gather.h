/* One look at each thread of a process. */
#pragma once

#include "recorder/sighting.h"

struct thread_sighting {
	uint32_t tid;
	char name[TASK_NAME_SIZE];
	struct glimpse seen;
	bool is_deadlocked; /* it is in a cycle of mutex owners */
};

struct process_sighting {
	uint32_t pid;
	char name[TASK_NAME_SIZE];
	VEC(struct thread_sighting) threads;
	struct profile *profile; /* of their stacks */
};

void process_sighting_free(struct process_sighting *process);
/* Zero `process` first. */
bool sight_process(uint32_t pid, struct process_sighting *process, struct error *error);
/* NULL if it has no such thread. */
const struct thread_sighting *find_sighted(const struct process_sighting *process, uint32_t tid);

/* The processes whose memory the daemon may read: those that its configuration names. */
#pragma once

#include "base/error.h"
#include "tasks/process.h"

#define NAME_LIST_SIZE 512

/* Comma-separated shell patterns; empty for none. */
struct named_tasks {
	char units[NAME_LIST_SIZE], processes[NAME_LIST_SIZE];
};

static inline bool named_tasks_exist(const struct named_tasks *targets)
{
	return *targets->units || *targets->processes;
}

/* These take names with commas or spaces between them. */
bool named_tasks_set_units(struct named_tasks *targets, const char *names, struct error *error);
bool named_tasks_set_processes(struct named_tasks *targets, const char *names, struct error *error);
/* Fills `unit` with the process's own, or "". */
bool named_tasks_include(const struct named_tasks *targets, const struct file_access *access,
			 uint32_t pid, char unit[UNIT_NAME_SIZE]);
/* The same, by what is known of it already. */
bool named_tasks_match(const struct named_tasks *targets, const struct process *process);
/* For the privileged child: it opens the memory of the targets only. */
int named_tasks_open_memory(const struct named_tasks *targets, const struct proc_file *file);

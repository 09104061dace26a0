/* The processes whose memory the daemon may read: those that its configuration names. */
#pragma once

#include "base/error.h"
#include "tasks/proc_scan.h"

#define HARVEST_LIST_SIZE 512

/* Comma-separated shell patterns; empty for none. */
struct harvest_targets {
	char units[HARVEST_LIST_SIZE], processes[HARVEST_LIST_SIZE];
};

static inline bool harvest_targets_exist(const struct harvest_targets *targets)
{
	return *targets->units || *targets->processes;
}

/* These take names with commas or spaces between them. */
bool harvest_targets_set_units(struct harvest_targets *targets, const char *names,
			       struct error *error);
bool harvest_targets_set_processes(struct harvest_targets *targets, const char *names,
				   struct error *error);
/* Fills `unit` with the process's own, or "". */
bool harvest_targets_include(const struct harvest_targets *targets,
			     const struct file_access *access, uint32_t pid,
			     char unit[UNIT_NAME_SIZE]);
/* For the privileged child: it opens the memory of the targets only. */
int harvest_targets_open_memory(const struct harvest_targets *targets,
				const struct proc_file *file);

/* The running machine as a source for a task table: the state from before we started, or before a
 * loss. */
#pragma once

#include "tasks/tasks.h"

struct live_tasks_options {
	const struct file_access *access;
	uint32_t root; /* as in struct tasks */
	struct share_limits limits;
	bool keeps_copies; /* as in struct live_images */
};

struct live_tasks;

/* NULL when memory runs out. */
struct live_tasks *live_tasks_new(const struct live_tasks_options *options);
void live_tasks_free(struct live_tasks *live);
struct tasks *live_tasks_table(struct live_tasks *live);

/* The table may be used only between these two. After the second, no file is open. */
void live_tasks_begin_round(struct live_tasks *live, int64_t now);
void live_tasks_end_round(struct live_tasks *live);
/* Reads /proc for the processes to follow, and notes those that have gone. */
void live_tasks_scan(struct live_tasks *live);
/* The same for one process alone. */
void live_tasks_read_process(struct live_tasks *live, uint32_t pid);

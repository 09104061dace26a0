/*
 * A program may copy its code to anonymous memory at the same address, for huge pages. In
 * /proc/PID/maps that shows as anonymous code just where the file's data says that its code is.
 */
#pragma once

#include "tasks/live_images.h"

/* Anonymous code that the lines so far have not explained. A zeroed one is empty. */
struct moved_code {
	size_t count;
	struct code_range ranges[8];
};

/* For each line in turn, after the executable ones have been mapped. */
void moved_code_take(struct moved_code *moved, struct live_images *images, struct process *process,
		     const struct mmap_record *line, bool is_executable, bool is_writable);

/*
 * One pass through /proc/kallsyms, in a thread. The kernel takes longer over that than the sample
 * rings can wait, and the modules come last.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "tasks/kernel_part.h"

struct read_part {
	struct kernel_part part;
	struct part_names names;
};

/* Zero it, and add the parts that are wanted. From the start until it is awaited, they are its own.
 */
struct name_reading {
	bool wants_kernel;
	struct read_part kernel; /* its range is found too */
	VEC(struct read_part) modules;

	pthread_t thread;
	bool has_thread;
	atomic_bool is_done;
};

void name_reading_start(struct name_reading *reading);
void name_reading_await(struct name_reading *reading);
/* Frees what was not taken out of it, and leaves it zeroed. */
void name_reading_clear(struct name_reading *reading);

/* What one look at a thread shows, as a stack of the builder's open profile. */
#pragma once

#include "recorder/builder.h"
#include "waits/look.h"

struct sighting_request {
	struct builder *builder;
	struct tasks *tasks;
	const struct file_access *access;
	uint32_t pid, tid;
	uint32_t stack_size; /* 0 to look only for an owner */
};

struct glimpse {
	enum look_result result;
	int cause; /* an errno value, if the look failed */
	uint32_t stack;
	uint32_t owner; /* of the mutex that it waits for, or 0 */
};

static inline bool sighting_was_refused(const struct glimpse *sighting)
{
	return sighting->result == LOOK_FAILED &&
	       (sighting->cause == EPERM || sighting->cause == EACCES);
}

/* Only within a round of the tasks. */
struct glimpse sight_thread(const struct sighting_request *request);

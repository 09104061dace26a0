/* From a sample's registers and stack bytes, or from its chain of frame pointers, to frames of the
 * profile. */
#pragma once

#include "recorder/used_images.h"

#define MAX_USER_FRAMES 1024

/* A thread's last outer frames. Its next stack mostly shares them, and need not hash them. */
struct last_stack {
	uint32_t root;
	size_t depth;
	struct known_frame {
		uint64_t image_serial; /* 0 where the same offset may not be the same frame next
					  time */
		uint64_t offset;
		uint32_t stack;
		bool exact;
	} frames[64];
};

/* Zero it, then set the first group. */
struct user_stacks {
	struct tasks *tasks;
	enum unwind_machine machine;
	struct unwinder *unwinder; /* NULL without call stacks */
	struct profile *profile;

	struct used_images used_images;
	struct last_stack last[UNWIND_THREAD_SLOTS];
	struct unwind_frame frames[MAX_USER_FRAMES];
};

/* 0 for a sample in the kernel whose user part is not known. */
uint32_t user_stack_add(struct user_stacks *user, const struct sample *sample);
/* Forgets all that belongs to the last profile. `next` may be NULL. */
void user_stacks_turn_to(struct user_stacks *user, struct profile *next);

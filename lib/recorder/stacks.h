/* From one sample's registers, stack bytes and kernel chain to a stack of the profile. */
#pragma once

#include "recorder/used_images.h"
#include "sampler/sampler.h"
#include "tasks/kernel_symbols.h"

#define MAX_USER_FRAMES 1024
#define MAX_KERNEL_FRAMES 256

/* Stands in for the running machine, for samples that were taken on another. */
struct foreign_machine {
	enum unwind_machine kind;
	/* Called for each frame, so that only the files that have frames need be opened. */
	void (*open_image)(void *context, struct image *image);
	struct kernel_place (*find_in_kernel)(void *context, uint64_t address, bool is_return);
	void *context;
};

/* A thread's last outer frames. Its next stack mostly shares them, and need not hash them. */
struct last_stack {
	uint32_t generation, root;
	size_t depth;
	struct known_frame {
		const struct image *image; /* held by used_images for the generation */
		uint64_t offset;
		uint32_t stack;
		bool exact;
	} frames[64];
};

struct stack_maker {
	const struct foreign_machine *foreign; /* or NULL */
	struct profile *profile;
	uint32_t generation; /* changes with `profile`; never 0 */
	int64_t now;	     /* of this drain */
	struct proc_opener opener;
	struct kernel_symbols *kernel; /* NULL if the kernel is not sampled */
	struct unwinder *unwinder;     /* NULL without call stacks */
	struct used_images used_images;
	struct last_stack last[UNWIND_THREAD_SLOTS];
	struct unwind_frame user_frames[MAX_USER_FRAMES];
};

uint32_t stack_make(struct stack_maker *maker, const struct sample *sample);
/* The same, where the user part is known already; `stack` is 0 if there is none. */
uint32_t stack_make_on(struct stack_maker *maker, const struct sample *sample, uint32_t stack);
/* 0 for an address in no mapping. */
uint32_t stack_user_frame(struct stack_maker *maker, struct process *process, uint64_t address,
			  bool is_return);
/* The user part alone, from the registers and the copy of the stack; 0 if there is none. */
uint32_t stack_unwind(struct stack_maker *maker, const struct sample *sample);
/* Its process, thread and unit, and its CPU unless that is negative. */
uint32_t stack_labels(struct stack_maker *maker, const struct sample *sample);
/* Whether a sample of the idle task caught it doing deferred interrupt work. */
bool stack_is_in_softirq(struct stack_maker *maker, const struct sample *sample);

/* From one sample's registers, stack bytes and kernel chain to a stack of the profile. */
#pragma once

#include "recorder/used_images.h"
#include "sampler/kernel_symbols.h"
#include "sampler/sampler.h"

#define MAX_USER_FRAMES 1024
#define MAX_KERNEL_FRAMES 256

struct stack_maker {
	struct profile *profile;
	uint32_t generation; /* changes with `profile`; never 0 */
	int64_t now;	     /* of this drain */
	struct proc_opener opener;
	struct kernel_symbols *kernel; /* NULL if the kernel is not sampled */
	struct unwinder *unwinder;     /* NULL without call stacks */
	struct used_images used_images;
	struct unwind_frame user_frames[MAX_USER_FRAMES];
};

uint32_t stack_make(struct stack_maker *maker, const struct sample *sample);
/* Whether a sample of the idle task caught it doing deferred interrupt work. */
bool stack_is_in_softirq(struct stack_maker *maker, const struct sample *sample);

/* From a sample's kernel chain to frames of the profile. */
#pragma once

#include "perf/records.h"
#include "profile/profile.h"
#include "recorder/id_cache.h"
#include "tasks/kernel_symbols.h"

/* Of the running kernel, or of a recorded one. */
struct kernel_names {
	struct kernel_place (*find)(void *context, uint64_t address, bool is_return);
	void *context;
};

/* Zero it, then set the first member. */
struct kernel_stacks {
	struct kernel_names names;
	struct id_cache objects, chains;
};

/* Puts the kernel's frames on top of `stack`, which may be 0. */
uint32_t kernel_stack_add(struct kernel_stacks *kernel, struct profile *profile,
			  const struct sample_record *record, uint32_t stack);
/* The same for a function that is known only by its name. */
uint32_t kernel_stack_add_name(struct profile *profile, const char *function, uint32_t stack);
/* Names the frames in that function which were added without a name. */
void kernel_stacks_save_name(struct kernel_stacks *kernel, struct profile *profile,
			     const struct kernel_part *part,
			     const struct kernel_function *function);
/* For each new profile. */
void kernel_stacks_forget(struct kernel_stacks *kernel);
/* Whether a sample of the idle task caught it doing deferred interrupt work. */
bool kernel_stack_is_in_softirq(const struct kernel_names *names,
				const struct sample_record *record);

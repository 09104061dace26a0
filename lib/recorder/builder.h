/* Makes profiles of samples, whether they come from the kernel's rings or from a perf.data file. */
#pragma once

#include "profile/span.h"
#include "recorder/kernel_stack.h"
#include "tasks/tasks.h"

#define MAX_CAVEATS 8
#define NO_LENGTH UINT64_MAX

struct builder_options {
	struct tasks *tasks; /* it must outlive the builder */
	struct kernel_names kernel;
	bool unwinds;
	bool keeps_times;      /* in the profiles */
	bool expects_rebuilds; /* so the names in unstripped programs are saved */
};

/* How samples were taken for some time. */
struct sampling_notes {
	const char *mode, *main_event;
	uint64_t rate;			  /* 0 if it cannot be known */
	const char *caveats[MAX_CAVEATS]; /* the unused ones are NULL */
};

struct builder;

/* NULL when memory runs out. */
struct builder *builder_new(const struct builder_options *options);
void builder_free(struct builder *builder);
DEFINE_CLEANUP(struct builder, builder_free)
/* The machine that the next samples are of; at first, this one. */
void builder_set_machine(struct builder *builder, enum unwind_machine machine);

/* The sample's stack and labels, to be counted for one event or more. */
struct row builder_place(struct builder *builder, const struct sample *sample);
uint32_t builder_stack(struct builder *builder, const struct sample *sample);
/* The stack of a look from outside. `kernel_function` may be NULL. */
uint32_t builder_place_look(struct builder *builder, const struct sample *sample,
			    const char *kernel_function);
/* `length` is as wait_rounded_length() gives it, or NO_LENGTH. */
uint32_t builder_label_wait(struct builder *builder, const struct process *process,
			    const struct thread *thread, uint64_t length);
void builder_count(struct builder *builder, struct row row, const char *event,
		   struct amount amount);
/*
 * The same, and keeps the time if times are kept. The weight of "wait" and "preempted" is a length
 * that ends at that time, on the clock of the samples; a long one may come in pieces, of which only
 * the last is a sample.
 */
uint32_t builder_count_at(struct builder *builder, struct row row, const char *event,
			  struct amount amount, int64_t time);
/* For the row whose number that gave, in the same profile. */
void builder_count_again(struct builder *builder, uint32_t row, struct amount amount, int64_t time);
/* For a function whose name was not yet known when its samples came. */
void builder_save_kernel_name(struct builder *builder, const struct kernel_part *part,
			      const struct kernel_function *function);
/* What makes the samples' clock the time since boot, from now on. */
void builder_set_time_offset(struct builder *builder, int64_t offset);
void builder_add_fact(struct builder *builder, const char *key, const char *text, uint64_t number);
void builder_add_notes(struct builder *builder, const struct sampling_notes *notes,
		       uint64_t duration);
/* The one that is being built. */
struct profile *builder_profile(const struct builder *builder);
/* For ending an interval early when it takes too much memory; see profile_entries(). */
size_t builder_entries(const struct builder *builder);

/* Hands over the profile, shares out the load by it, and starts the next. NULL if memory ran out.
 */
struct profile *builder_take(struct builder *builder, struct load *load);

/* The text must outlive the notes. One that is there already is not added again. */
void sampling_notes_add_caveat(struct sampling_notes *notes, const char *caveat);

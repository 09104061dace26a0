#include "recorder/builder.h"

#include <inttypes.h>

#include "profile/trace.h"
#include "profile/waits.h"
#include "recorder/user_stack.h"

struct builder {
	struct profile *profile;
	struct user_stacks user;
	struct kernel_stacks kernel;
	struct id_cache labels;
	bool keeps_times, expects_rebuilds;
	int64_t time_offset;
};

static void turn_to(struct builder *builder, struct profile *next)
{
	user_stacks_turn_to(&builder->user, next);
	kernel_stacks_forget(&builder->kernel);
	id_cache_clear(&builder->labels);
	builder->profile = next;
	if (next)
		next->is_timed = builder->keeps_times;
}

void builder_free(struct builder *builder)
{
	if (!builder)
		return;
	profile_free(builder->profile);
	turn_to(builder, NULL);
	unwinder_free(builder->user.unwinder);
	free(builder);
}

struct builder *builder_new(const struct builder_options *options)
{
	CLEANUP(builder_freep) struct builder *builder = calloc(1, sizeof(*builder));

	if (!builder)
		return NULL;
	builder->keeps_times = options->keeps_times;
	builder->expects_rebuilds = options->expects_rebuilds;
	builder->kernel.names = options->kernel;
	builder->user.tasks = options->tasks;
	builder->user.machine = SAMPLED_MACHINE;
	if (options->unwinds)
		builder->user.unwinder = unwinder_new();
	turn_to(builder, profile_new());
	if (!builder->profile || (options->unwinds && !builder->user.unwinder))
		return NULL;
	return TAKE(builder);
}

void builder_set_machine(struct builder *builder, enum unwind_machine machine)
{
	builder->user.machine = machine;
}

static struct label number_label(struct profile *profile, const char *key, int64_t number)
{
	char text[24];

	snprintf(text, sizeof(text), "%" PRId64, number);
	return profile_make_label(profile, key, text);
}

static uint32_t add_labels(struct profile *profile, const struct process *process,
			   const struct thread *thread, int cpu, uint64_t length)
{
	struct label labels[7];
	size_t count = 0;

	labels[count++] = profile_make_label(profile, LABEL_PROCESS, process->name);
	labels[count++] = number_label(profile, LABEL_PID, (int32_t)process->pid);
	labels[count++] = profile_make_label(profile, LABEL_THREAD, thread->name);
	labels[count++] = number_label(profile, LABEL_TID, (int32_t)thread->tid);
	if (cpu >= 0)
		labels[count++] = number_label(profile, LABEL_CPU, cpu);
	if (process->unit)
		labels[count++] = profile_make_label(profile, LABEL_UNIT, process->unit);
	if (length != NO_LENGTH)
		labels[count++] = number_label(profile, LABEL_LENGTH, (int64_t)length);
	return profile_add_labels(profile, labels, count);
}

/* A sample has a CPU and a wait has a length; none has both. */
static uint32_t labels_of(struct builder *builder, const struct process *process,
			  const struct thread *thread, int cpu, uint64_t length)
{
	struct id_key key = { process->serial, thread->serial,
			      length == NO_LENGTH ? cpu : CPU_UNKNOWN - 1 - (int64_t)length };
	uint32_t id;

	if (id_cache_find(&builder->labels, key, &id))
		return id;
	id = add_labels(builder->profile, process, thread, cpu, length);
	id_cache_add(&builder->labels, key, id);
	return id;
}

uint32_t builder_label_wait(struct builder *builder, const struct process *process,
			    const struct thread *thread, uint64_t length)
{
	return labels_of(builder, process, thread, CPU_UNKNOWN, length);
}

static void note_overuse(struct builder *builder, const struct sample *sample)
{
	const struct process *process = sample->process;
	bool has_work_undone = process->needs_maps || process->jit.is_behind;

	if (share_lacks_memory(process->share))
		builder_add_fact(builder, FACT_OVER_MEMORY, process->name, sample->scale);
	if (sample->is_spare)
		builder_add_fact(builder, FACT_STOOD_IN, "", sample->scale);
	else if (sample->is_dozing)
		builder_add_fact(builder, FACT_DOZED, "", sample->scale);
	else if (sample->scale > 1 || (has_work_undone && !share_has_time(process->share)))
		builder_add_fact(builder, FACT_OVER_TIME, process->name, sample->scale);
}

uint32_t builder_stack(struct builder *builder, const struct sample *sample)
{
	uint32_t stack = user_stack_add(&builder->user, sample);

	if (!sample->record.in_kernel)
		return stack;
	return kernel_stack_add(&builder->kernel, builder->profile, &sample->record, stack);
}

struct row builder_place(struct builder *builder, const struct sample *sample)
{
	struct row row = { .stack = builder_stack(builder, sample) };

	row.labels =
		labels_of(builder, sample->process, sample->thread, sample->record.cpu, NO_LENGTH);
	note_overuse(builder, sample);
	return row;
}

uint32_t builder_place_look(struct builder *builder, const struct sample *sample,
			    const char *kernel_function)
{
	uint32_t stack = user_stack_add(&builder->user, sample);

	return kernel_function ? kernel_stack_add_name(builder->profile, kernel_function, stack)
			       : stack;
}

void builder_count(struct builder *builder, struct row row, const char *event, struct amount amount)
{
	row.event = profile_add_string(builder->profile, event);
	profile_add_amount(builder->profile, row, amount);
}

uint32_t builder_count_at(struct builder *builder, struct row row, const char *event,
			  struct amount amount, int64_t time)
{
	row.event = profile_add_string(builder->profile, event);

	uint32_t id = profile_add_amount(builder->profile, row, amount);

	if (builder->keeps_times)
		trace_add_time(builder->profile, id, amount, time + builder->time_offset);
	return id;
}

void builder_count_again(struct builder *builder, uint32_t row, struct amount amount, int64_t time)
{
	if (row >= builder->profile->amounts.count)
		return;
	amount_add(&builder->profile->amounts.items[row], amount);
	if (builder->keeps_times)
		trace_add_time(builder->profile, row, amount, time + builder->time_offset);
}

void builder_save_kernel_name(struct builder *builder, const struct kernel_part *part,
			      const struct kernel_function *function)
{
	kernel_stacks_save_name(&builder->kernel, builder->profile, part, function);
}

void builder_set_time_offset(struct builder *builder, int64_t offset)
{
	builder->time_offset = offset;
}

void builder_add_fact(struct builder *builder, const char *key, const char *text, uint64_t number)
{
	profile_add_fact(builder->profile, key, text, number);
}

void builder_add_notes(struct builder *builder, const struct sampling_notes *notes,
		       uint64_t duration)
{
	char rate[24];

	snprintf(rate, sizeof(rate), "%" PRIu64, notes->rate);
	builder_add_fact(builder, FACT_DURATION, "", duration);
	builder_add_fact(builder, FACT_MODE, notes->mode, duration);
	builder_add_fact(builder, FACT_EVENT, notes->main_event, duration);
	if (notes->rate)
		builder_add_fact(builder, FACT_RATE, rate, duration);
	for (size_t i = 0; i < MAX_CAVEATS && notes->caveats[i]; i++)
		builder_add_fact(builder, FACT_CAVEAT, notes->caveats[i], duration);
}

struct profile *builder_profile(const struct builder *builder)
{
	return builder->profile;
}

size_t builder_entries(const struct builder *builder)
{
	return profile_entries(builder->profile);
}

struct profile *builder_take(struct builder *builder, struct load *load)
{
	struct profile *next = profile_new();

	/* The samples then stay for the next try. */
	if (!next)
		return NULL;

	CLEANUP(profile_freep) struct profile *taken = builder->profile;

	used_images_save_names(&builder->user.used_images, &builder->user.tasks->source,
			       builder->expects_rebuilds, taken);
	turn_to(builder, next);
	load_find_consumers(load, taken);
	return profile_failed(taken) ? NULL : TAKE(taken);
}

void sampling_notes_add_caveat(struct sampling_notes *notes, const char *caveat)
{
	for (size_t i = 0; i < MAX_CAVEATS; i++) {
		if (!notes->caveats[i] || notes->caveats[i] == caveat) {
			notes->caveats[i] = caveat;
			return;
		}
	}
}

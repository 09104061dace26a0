#include "stacks/gather.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "tasks/live_tasks.h"

/* No ring has to hold it, so it may be far more than a sample's. */
#define STACK_SIZE (1 << 20)

DEFINE_CLEANUP(struct live_tasks, live_tasks_free)

void process_sighting_free(struct process_sighting *process)
{
	vec_free(&process->threads);
	profile_free(process->profile);
}

const struct thread_sighting *find_sighted(const struct process_sighting *process, uint32_t tid)
{
	vec_for_each(thread, &process->threads)
		if (thread->tid == tid)
			return thread;
	return NULL;
}

static bool waits_for_itself(const struct process_sighting *process,
			     const struct thread_sighting *first)
{
	const struct thread_sighting *thread = first;

	for (size_t step = 0; thread && step < process->threads.count; step++) {
		thread = find_sighted(process, thread->seen.owner);
		if (thread == first)
			return true;
	}
	return false;
}

/* Threads are looked at one after another, so a cycle that is gone at a second look never was. */
static void find_deadlocks(struct process_sighting *process, struct sighting_request request)
{
	request.stack_size = 0;
	vec_for_each(thread, &process->threads)
		thread->is_deadlocked = waits_for_itself(process, thread);
	vec_for_each(thread, &process->threads) {
		request.tid = thread->tid;
		if (thread->is_deadlocked && sight_thread(&request).owner != thread->seen.owner)
			thread->seen.owner = 0;
	}
	vec_for_each(thread, &process->threads)
		thread->is_deadlocked = waits_for_itself(process, thread);
}

static bool list_threads(const struct process *known, struct process_sighting *process)
{
	text_copy(process->name, sizeof(process->name), known->name);
	vec_for_each(thread, &known->threads) {
		struct thread_sighting sighting = { .tid = (uint32_t)thread->tid };

		text_copy(sighting.name, sizeof(sighting.name), thread->name);
		if (!thread->exited_at && !vec_push(&process->threads, sighting))
			return false;
	}
	return true;
}

static bool look_at_threads(struct process_sighting *process, struct sighting_request request,
			    struct error *error)
{
	const struct process *known = tasks_find(request.tasks, request.pid);

	if (known && !list_threads(known, process))
		return fail_memory(error);
	if (!process->threads.count)
		return fail(error, "process %" PRIu32 " has ended", request.pid);
	vec_for_each(thread, &process->threads) {
		request.tid = thread->tid;
		thread->seen = sight_thread(&request);
		if (sighting_was_refused(&thread->seen))
			return fail(
				error,
				"looking at process %" PRIu32
				" is not permitted; run as root, or as its user with kernel.yama.ptrace_scope=0",
				request.pid);
	}
	find_deadlocks(process, request);
	return true;
}

bool sight_process(uint32_t pid, struct process_sighting *process, struct error *error)
{
	CLEANUP(live_tasks_freep)
	struct live_tasks *live = live_tasks_new(
		&(struct live_tasks_options){ .access = &direct_access, .root = pid });

	if (!live)
		return fail_memory(error);

	struct tasks *tasks = live_tasks_table(live);
	CLEANUP(builder_freep)
	struct builder *builder =
		builder_new(&(struct builder_options){ .tasks = tasks, .unwinds = true });

	if (!builder)
		return fail_memory(error);
	process->pid = pid;
	live_tasks_begin_round(live, clock_ns(CLOCK_MONOTONIC));
	live_tasks_read_process(live, pid);

	bool ok = look_at_threads(
		process,
		(struct sighting_request){ builder, tasks, &direct_access, pid, 0, STACK_SIZE },
		error);

	process->profile = builder_take(builder, &(struct load){ 0 });
	live_tasks_end_round(live);
	return ok && (process->profile || fail_memory(error));
}

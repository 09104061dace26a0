#include "recorder/sighting.h"

static uint32_t add_stack(const struct sighting_request *request, struct look *look)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	struct sample sample;

	if (!look_at_stack(look, request->stack_size, &sample.record))
		return 0;
	if (!tasks_place_sample(request->tasks, &sample))
		return 0;
	return builder_place_look(request->builder, &sample, look_at_kernel(look, &text));
}

struct glimpse sight_thread(const struct sighting_request *request)
{
	const struct process *process = tasks_find(request->tasks, request->pid);
	CLEANUP(look_free) struct look look = { .access = request->access };
	struct glimpse sighting = { .result = LOOK_FAILED, .cause = ESRCH };

	if (!process)
		return sighting;
	look.thread = (struct proc_file){ .pid = request->pid,
					  .tid = request->tid,
					  .user = share_user(process->share) };
	if (process_living_thread(process) != request->pid)
		look.living_thread = request->tid;
	sighting.result = look_at_thread(&look);
	sighting.cause = errno;
	if (sighting.result != LOOK_ASLEEP)
		return sighting;
	sighting.owner = look_for_owner(&look, process);
	if (request->stack_size)
		sighting.stack = add_stack(request, &look);
	return sighting;
}

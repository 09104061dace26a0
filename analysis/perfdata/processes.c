#include "perfdata/processes.h"

#include "base/text.h"

void recorded_processes_free(struct recorded_processes *processes)
{
	vec_for_each(process, &processes->all)
		process_free(*process);
	vec_free(&processes->all);
	intern_free(&processes->pids);
}

struct process *recorded_process(struct recorded_processes *processes, uint32_t pid)
{
	uint32_t id;

	if (intern_find(&processes->pids, &pid, sizeof(pid), &id))
		return processes->all.items[id];

	struct process *process =
		vec_reserve(&processes->all, processes->all.count + 1) ? process_new(pid) : NULL;

	if (!process)
		return NULL;
	text_copy(process->name, sizeof(process->name),
		  !pid		      ? "swapper"
		  : pid == UINT32_MAX ? "[exited]"
				      : "[unknown]");
	processes->all.items[processes->all.count++] = process;
	intern_add(&processes->pids, &pid, sizeof(pid));
	return processes->pids.failed ? NULL : process;
}

struct thread *recorded_thread(struct process *process, uint32_t tid)
{
	return process_find_thread(process, tid)
		       ?: process_name_thread(process, tid, process->name);
}

static void start_afresh(struct process *process)
{
	process_forget_code(process);
	process->threads.count = 0;
}

bool recorded_processes_fork(struct recorded_processes *processes, const struct task_record *fork,
			     bool was_running)
{
	struct process *parent = recorded_process(processes, fork->parent_pid);
	struct process *child = parent ? recorded_process(processes, fork->pid) : NULL;

	if (!child)
		return false;
	if (child != parent && !was_running) {
		start_afresh(child);
		process_inherit(child, parent);
	}

	const struct thread *creator = process_find_thread(parent, fork->parent_tid);

	return process_name_thread(child, fork->tid, creator ? creator->name : parent->name);
}

bool recorded_processes_name(struct recorded_processes *processes, const struct comm_record *comm)
{
	struct process *process = recorded_process(processes, comm->pid);

	if (process && comm->is_exec)
		start_afresh(process);
	return process && process_name_thread(process, comm->tid, comm->name);
}

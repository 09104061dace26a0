#include "tasks/tasks.h"

#include "base/clock.h"
#include "tasks/proc_scan.h"

#define EXIT_GRACE (200 * MILLISECOND)
/* The kernel's ID for a task that has been reaped and is taking its last steps. */
#define REAPED UINT32_MAX

void tasks_free(struct tasks *tasks)
{
	vec_for_each(entry, &tasks->processes)
		process_free(entry->process);
	vec_free(&tasks->processes);
	images_free(&tasks->images);
}

static struct process_entry *find_entry(const struct tasks *tasks, uint32_t pid)
{
	struct process_entry *entry = vec_floor(&tasks->processes, pid, pid);

	return entry && entry->pid == pid ? entry : NULL;
}

struct process *tasks_find(const struct tasks *tasks, uint32_t pid)
{
	const struct process_entry *entry = find_entry(tasks, pid);

	return entry ? entry->process : NULL;
}

/* The entry itself goes at the next sweep. */
static void forget(struct tasks *tasks, uint32_t pid)
{
	struct process_entry *entry = find_entry(tasks, pid);

	if (entry)
		process_free(TAKE(entry->process));
}

/* Takes the place of an earlier process with that ID. */
static struct process *add(struct tasks *tasks, uint32_t pid)
{
	struct process_entry *entry = find_entry(tasks, pid);

	if (entry)
		process_free(entry->process);
	else
		entry = vec_insert_sorted(&tasks->processes, pid, pid);
	if (!entry)
		return NULL;
	*entry = (struct process_entry){ pid, process_new(pid) };
	return entry->process;
}

static void mark_exited(struct process *process, int64_t now)
{
	vec_for_each(thread, &process->threads)
		thread->exited_at = thread->exited_at ?: now;
}

static void read_process(struct tasks *tasks, struct process *process, int64_t now)
{
	CLEANUP(id_list_free) struct id_list tids = { 0 };

	/* The record of its exec may be among those that were lost. */
	process->is_before_exec = false;
	/* Reading a thread's name brings it back to life. */
	mark_exited(process, now);
	proc_list_threads(process->pid, &tids);
	vec_for_each(tid, &tids.ids)
		proc_read_thread(process, *tid);
	proc_read_unit(process);
	proc_read_maps(process, &tasks->images);
}

static void add_descendants(struct tasks *tasks, const struct id_list *pids)
{
	/* A child's ID is lower than its parent's once IDs have wrapped, so one pass is not enough.
	 */
	for (bool has_grown = true; has_grown;) {
		has_grown = false;
		vec_for_each(pid, &pids->ids)
			if (!tasks_find(tasks, *pid) && tasks_find(tasks, proc_parent(*pid)))
				has_grown |= add(tasks, *pid) != NULL;
	}
}

void tasks_scan(struct tasks *tasks, int64_t now)
{
	CLEANUP(id_list_free) struct id_list pids = { 0 };

	proc_list_processes(&pids);
	if (tasks->root) {
		if (!tasks_find(tasks, tasks->root))
			add(tasks, tasks->root);
		add_descendants(tasks, &pids);
	} else {
		vec_for_each(pid, &pids.ids)
			if (!tasks_find(tasks, *pid))
				add(tasks, *pid);
	}
	vec_for_each(entry, &tasks->processes)
		if (entry->process)
			read_process(tasks, entry->process, now);
}

static void sweep_threads(struct process *process, int64_t now)
{
	size_t kept = 0;

	vec_for_each(thread, &process->threads)
		if (!thread->exited_at || now - thread->exited_at < EXIT_GRACE)
			process->threads.items[kept++] = *thread;
	process->threads.count = kept;
}

void tasks_sweep(struct tasks *tasks, int64_t now)
{
	size_t kept = 0;

	vec_for_each(entry, &tasks->processes) {
		if (entry->process)
			sweep_threads(entry->process, now);
		if (entry->process && entry->process->threads.count)
			tasks->processes.items[kept++] = *entry;
		else
			process_free(entry->process);
	}
	tasks->processes.count = kept;
	images_sweep(&tasks->images);
}

/* When all are followed, one that we do not know was missed in a loss or on an offline CPU. */
static struct process *find_or_read(struct tasks *tasks, uint32_t pid, int64_t now)
{
	struct process *process = tasks_find(tasks, pid);

	if (process || tasks->root || !(process = add(tasks, pid)))
		return process;
	snprintf(process->name, sizeof(process->name),
		 pid == 0	 ? "swapper"
		 : pid == REAPED ? "[exited]"
				 : "[unknown]");
	if (pid && pid != REAPED)
		read_process(tasks, process, now);
	return process;
}

struct thread *tasks_find_thread(struct tasks *tasks, uint32_t pid, uint32_t tid, int64_t now,
				 struct process **process)
{
	*process = find_or_read(tasks, pid, now);
	if (!*process || (*process)->is_before_exec)
		return NULL;

	struct thread *thread =
		process_find_thread(*process, tid) ?: proc_read_thread(*process, tid);

	if (thread)
		return thread;
	/* It has gone already, so no exit record can be counted on. */
	thread = process_name_thread(*process, tid, (*process)->name);
	if (thread && pid)
		thread->exited_at = now;
	return thread;
}

static void apply_fork(struct tasks *tasks, const struct task_record *fork, int64_t now)
{
	struct process *parent = find_or_read(tasks, fork->parent_pid, now), *child = parent;

	if (fork->pid != fork->parent_pid) {
		forget(tasks, fork->pid);
		child = parent ? add(tasks, fork->pid) : NULL;
		if (child)
			process_inherit(child, parent);
	}
	if (child) {
		const struct thread *creator = process_find_thread(parent, fork->parent_tid);

		process_name_thread(child, fork->tid, creator ? creator->name : parent->name);
	}
}

static void apply_comm(struct tasks *tasks, const struct comm_record *comm, int64_t now)
{
	struct process *process = find_or_read(tasks, comm->pid, now);

	if (!process)
		return;
	if (comm->is_exec) {
		process_forget_code(process);
		process->threads.count = 0;
		process->is_before_exec = false;
		/* systemd moves its child to the new unit before the exec, so its own would be
		 * wrong. */
		if (!proc_read_unit(process) && process->unit &&
		    !strcmp(process->unit, "init.scope"))
			process_set_unit(process, NULL);
	}
	process_name_thread(process, comm->tid, comm->name);
}

static void apply_exit(struct tasks *tasks, const struct task_record *exit, int64_t time)
{
	struct process *process = tasks_find(tasks, exit->pid);
	struct thread *thread = process ? process_find_thread(process, exit->tid) : NULL;

	if (thread)
		thread->exited_at = time;
}

static void apply_mmap(struct tasks *tasks, const struct mmap_record *mmap, int64_t time,
		       int64_t now)
{
	struct process *process = find_or_read(tasks, mmap->pid, now);

	if (process)
		process_map(process, &tasks->images, mmap, clock_ns(CLOCK_MONOTONIC) - time);
}

void tasks_apply(struct tasks *tasks, struct reader record, int64_t now)
{
	uint32_t type = record_type(record);
	struct task_record task;
	struct comm_record comm;
	struct mmap_record mmap;

	if (type == PERF_RECORD_FORK && record_parse_task(record, &task))
		apply_fork(tasks, &task, now);
	else if (type == PERF_RECORD_EXIT && record_parse_task(record, &task))
		apply_exit(tasks, &task, record_time(record));
	else if (type == PERF_RECORD_COMM && record_parse_comm(record, &comm))
		apply_comm(tasks, &comm, now);
	else if (type == PERF_RECORD_MMAP2 && record_parse_mmap(record, &mmap))
		apply_mmap(tasks, &mmap, record_time(record), now);
}

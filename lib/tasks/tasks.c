#include "tasks/tasks.h"

#include "base/clock.h"
#include "base/text.h"

#define EXIT_GRACE (200 * MILLISECOND)
/* The kernel's ID for a task that has been reaped and is taking its last steps. */
#define REAPED UINT32_MAX

void tasks_free(struct tasks *tasks)
{
	vec_for_each(entry, &tasks->processes)
		process_free(entry->process);
	vec_free(&tasks->processes);
	images_free(&tasks->images);
	shares_free(&tasks->shares);
}

void tasks_begin_round(struct tasks *tasks, int64_t now)
{
	tasks->shares.now = now;
	tasks->round++;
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

bool tasks_list_threads(const struct tasks *tasks, struct id_list *tids)
{
	vec_for_each(entry, &tasks->processes)
		for (size_t i = 0; entry->process && i < entry->process->threads.count; i++)
			if (!vec_push(&tids->ids, (uint32_t)entry->process->threads.items[i].tid))
				return false;
	return true;
}

/* The entry itself goes at the next sweep. */
static void forget(struct tasks *tasks, uint32_t pid)
{
	struct process_entry *entry = find_entry(tasks, pid);

	if (entry)
		process_free(TAKE(entry->process));
}

static const char *name_before_any_record(uint32_t pid)
{
	if (pid == 0)
		return "swapper";
	return pid == REAPED ? "[exited]" : "[unknown]";
}

struct process *tasks_add(struct tasks *tasks, uint32_t pid, const struct process *parent)
{
	struct process_entry *entry = find_entry(tasks, pid);

	if (entry)
		process_free(entry->process);
	else
		entry = vec_insert_sorted(&tasks->processes, pid, pid);
	if (!entry)
		return NULL;

	struct process *process =
		process_new(pid, share_new(&tasks->shares, parent ? parent->share : NULL));

	*entry = (struct process_entry){ pid, process };
	if (!process)
		return NULL;
	text_copy(process->name, sizeof(process->name), name_before_any_record(pid));
	process->wall_offset = tasks->wall_offset;
	return process;
}

static void sweep_threads(struct process *process, int64_t now)
{
	size_t kept = 0;

	vec_for_each(thread, &process->threads)
		if (!thread->exited_at || now - thread->exited_at < EXIT_GRACE)
			process->threads.items[kept++] = *thread;
	process->threads.count = kept;
}

void tasks_sweep(struct tasks *tasks)
{
	size_t kept = 0;

	vec_for_each(entry, &tasks->processes) {
		if (entry->process)
			sweep_threads(entry->process, tasks->shares.now);
		if (entry->process && entry->process->threads.count)
			tasks->processes.items[kept++] = *entry;
		else
			process_free(entry->process);
	}
	tasks->processes.count = kept;
	images_sweep(&tasks->images, tasks->shares.now);
}

/*
 * When all are followed, one that we do not know was missed in a loss or on an offline CPU. The
 * time from here on is charged to the process.
 */
static struct process *take_up(struct tasks *tasks, uint32_t pid)
{
	struct process *process = tasks_find(tasks, pid);
	bool is_new = !process && !tasks->root;

	if (is_new)
		process = tasks_add(tasks, pid, NULL);
	if (!process)
		return NULL;
	shares_meter(&tasks->shares, process->share);
	if (is_new && pid && pid != REAPED && tasks->source.read_process)
		tasks->source.read_process(tasks->source.context, process);
	return process;
}

static struct thread *add_unknown_thread(struct tasks *tasks, struct process *process, uint32_t tid)
{
	char name[TASK_NAME_SIZE];

	if (tid && tasks->source.read_name &&
	    tasks->source.read_name(tasks->source.context, tid, name))
		return process_name_thread(process, tid, name);

	struct thread *thread = process_name_thread(process, tid, process->name);

	/* It has gone already, so no exit record can be counted on. */
	if (thread && process->pid)
		thread->exited_at = tasks->shares.now;
	return thread;
}

bool tasks_place_sample(struct tasks *tasks, struct sample *sample)
{
	struct process *process = take_up(tasks, sample->record.pid);

	if (!process || process->is_before_exec)
		return false;
	sample->scale = share_take_sample(process->share);
	if (!sample->scale)
		return false;
	if (process->needs_maps && tasks->source.read_maps && share_has_time(process->share))
		tasks->source.read_maps(tasks->source.context, process);
	sample->is_spare = false;
	sample->is_dozing = false;
	sample->process = process;
	sample->thread = process_find_thread(process, sample->record.tid);
	if (!sample->thread)
		sample->thread = add_unknown_thread(tasks, process, sample->record.tid);
	return sample->thread;
}

const struct mapping *tasks_find_code(struct tasks *tasks, struct process *process,
				      uint64_t address)
{
	struct mapping *mapping = process_find_mapping(process, address);

	if (mapping && mapping->image->place == UNWIND_IN_IMAGE && tasks->source.open_image)
		tasks->source.open_image(tasks->source.context, process, mapping);
	return mapping && address < mapping->end ? mapping : NULL;
}

static void update_jit_map(struct tasks *tasks, struct process *process)
{
	const struct task_source *source = &tasks->source;

	/* It may have changed its user since it last called exec. */
	if (!process->jit.offset && source->read_owner)
		source->read_owner(source->context, process);

	struct jit_source jit = {
		.access = source->access,
		.file = { .kind = PROC_JIT_MAP,
			  .pid = process->pid,
			  .tid = process_living_thread(process),
			  .user = share_user(process->share) },
		.payer = process->share,
		.patience = source->patience,
	};

	if (source->find_birth)
		jit.born_at = source->find_birth(source->context, process);
	jit_map_update(&process->jit, &jit);
	process->jit_sought_at = tasks->shares.now;
	process->jit_missing_since = process->jit.charge.share ? 0 : process->jit_missing_since ?: tasks->shares.now;
}

/* Most runtimes never write a map, so one that is missing is sought ever less often. */
static bool is_jit_map_due(const struct process *process, int64_t now)
{
	int64_t missing_for = process->jit_sought_at - process->jit_missing_since;

	return !process->jit_missing_since ||
	       now - process->jit_sought_at >= MIN(missing_for / 2, SECOND);
}

const struct jit_symbol *tasks_find_generated(struct tasks *tasks, struct process *process,
					      uint64_t address)
{
	if (process->jit_round != tasks->round && tasks->source.access &&
	    is_jit_map_due(process, tasks->shares.now))
		update_jit_map(tasks, process);
	process->jit_round = tasks->round;
	return jit_map_find(&process->jit, address);
}

/* What was there before would give wrong names. */
static void lose_track_of_code(struct process *process)
{
	process_forget_mappings(process);
	process->needs_maps = true;
}

static struct process *start_child(struct tasks *tasks, const struct process *parent, uint32_t pid,
				   int64_t time)
{
	struct process *child = tasks_add(tasks, pid, parent);

	if (!child)
		return NULL;
	child->forked_at = time;
	process_set_unit(child, parent->unit);
	if (share_is_exhausted(parent->share) || !process_inherit_code(child, parent))
		lose_track_of_code(child);
	return child;
}

static void apply_fork(struct tasks *tasks, const struct task_record *fork, int64_t time)
{
	struct process *parent = take_up(tasks, fork->parent_pid), *child = parent;

	if (fork->was_running)
		child = take_up(tasks, fork->pid);
	else if (fork->pid != fork->parent_pid && parent)
		child = start_child(tasks, parent, fork->pid, time);
	else if (fork->pid != fork->parent_pid)
		forget(tasks, fork->pid);
	if (!parent || !child)
		return;

	const struct thread *creator = process_find_thread(parent, fork->parent_tid);

	process_name_thread(child, fork->tid, creator ? creator->name : parent->name);
}

static void apply_exec(struct tasks *tasks, struct process *process)
{
	process_forget_mappings(process);
	jit_map_free(&process->jit);
	process->jit_missing_since = 0;
	process->threads.count = 0;
	process->is_before_exec = false;
	process->needs_maps = false;
	process->is_new_program = true;
	process->program = (struct code_range){ 0 };
	/* systemd moves its child to the new unit before the exec, so its own would be wrong. */
	if (process->pid != 1 && process->unit && !strcmp(process->unit, "init.scope"))
		process_set_unit(process, NULL);
	if (tasks->source.read_owner)
		tasks->source.read_owner(tasks->source.context, process);
}

static void apply_comm(struct tasks *tasks, const struct comm_record *comm)
{
	struct process *process = take_up(tasks, comm->pid);

	if (!process)
		return;
	if (comm->is_exec)
		apply_exec(tasks, process);
	process_name_thread(process, comm->tid, comm->name);
}

static void apply_exit(struct tasks *tasks, const struct task_record *exit, int64_t time)
{
	struct process *process = tasks_find(tasks, exit->pid);
	struct thread *thread = process ? process_find_thread(process, exit->tid) : NULL;

	if (!thread)
		return;
	thread->exited_at = time;
	/* No program ends between its exec and its first mapping. */
	if (!process->mappings.count && !process->needs_maps)
		tasks->has_privileged_exec = true;
}

bool tasks_map(struct tasks *tasks, struct process *process, const struct mmap_record *mmap,
	       int64_t time)
{
	if (mmap->start + mmap->size <= mmap->start)
		return true;

	struct image *image = images_get(&tasks->images, mmap, process->share);

	if (!image)
		return false;

	/* For memory with no file, the kernel gives the address as the offset. */
	struct mapping mapping = { mmap->start, mmap->start + mmap->size,
				   image_has_path(image) ? mmap->offset : 0, image, time };

	if (!process_map(process, mapping))
		return false;
	if (process->mappings.count == 1 && process->is_new_program)
		process->program = (struct code_range){ mapping.start, mapping.end };
	process->is_new_program = false;
	if (tasks->source.note_mapping)
		tasks->source.note_mapping(tasks->source.context, process,
					   process_find_mapping(process, mmap->start));
	return true;
}

static bool replaces_file(const struct process *process, const struct mmap_record *mmap)
{
	const struct mapping *old = process_find_mapping(process, mmap->start);

	return old && old->image->place == UNWIND_IN_IMAGE && mmap->size <= old->end - mmap->start;
}

static void apply_mmap(struct tasks *tasks, const struct mmap_record *mmap, int64_t time)
{
	struct process *process = mmap->is_user_code ? take_up(tasks, mmap->pid) : NULL;

	if (!process)
		return;

	/* The kernel reports an exit when a program raises its privileges, and it runs on. */
	struct thread *thread = process_find_thread(process, mmap->tid);

	if (thread && thread->exited_at <= time)
		thread->exited_at = 0;
	if (is_anonymous_path(mmap->path) && replaces_file(process, mmap)) {
		/* A copy of the code, as for huge pages; but a library may have made way for a JIT.
		 */
		if (mmap->start >= process->program.start && mmap->start < process->program.end)
			return;
		process->needs_maps = true;
	}
	/* No record tells of an unmapping, so stale entries can pile up. */
	if (share_is_exhausted(process->share) || !tasks_map(tasks, process, mmap, time))
		lose_track_of_code(process);
}

bool tasks_apply(struct tasks *tasks, struct reader record, int64_t time)
{
	struct task_record task;
	struct comm_record comm;
	struct mmap_record mmap;

	switch (record_type(record)) {
	case PERF_RECORD_FORK:
		if (!record_parse_task(record, &task))
			return false;
		apply_fork(tasks, &task, time);
		return true;
	case PERF_RECORD_EXIT:
		if (!record_parse_task(record, &task))
			return false;
		apply_exit(tasks, &task, time);
		return true;
	case PERF_RECORD_COMM:
		if (!record_parse_comm(record, &comm))
			return false;
		apply_comm(tasks, &comm);
		return true;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (!record_parse_mmap(record, tasks->may_have_build_ids, &mmap))
			return false;
		apply_mmap(tasks, &mmap, time);
		return true;
	default:
		return true;
	}
}

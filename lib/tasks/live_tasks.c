#include "tasks/live_tasks.h"

#include "base/clock.h"
#include "tasks/live_images.h"
#include "tasks/moved_code.h"
#include "tasks/proc_maps.h"

/* The rings are filling meanwhile. */
#define JIT_PATIENCE (30 * MILLISECOND)

struct live_tasks {
	struct tasks tasks;
	struct live_images images;
	const struct file_access *access;
	bool is_reading_maps;
};

static bool read_name(void *context, uint32_t tid, char name[TASK_NAME_SIZE])
{
	const struct live_tasks *live = context;

	return proc_read_name(live->access, tid, name);
}

static void read_owner(void *context, struct process *process)
{
	const struct live_tasks *live = context;
	struct process_owner owner;

	if (proc_read_owner(live->access, process->pid, &owner))
		process_set_unit(process, *owner.unit ? owner.unit : NULL);
	if (owner.user != USER_UNKNOWN)
		share_set_user(process->share, owner.user);
}

static void add_mappings(struct live_tasks *live, struct process *process, char *text)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);
	struct moved_code moved = { 0 };
	struct maps_entry entry;

	live->is_reading_maps = true;
	while (maps_next(&text, &entry)) {
		struct mmap_record mmap = { .start = entry.start,
					    .size = entry.end - entry.start,
					    .offset = entry.offset,
					    .key = entry.key,
					    .path = entry.path };

		if (entry.is_executable && !tasks_map(&live->tasks, process, &mmap, now))
			break;
		moved_code_take(&moved, &live->images, process, &mmap, entry.is_executable,
				entry.is_writable);
	}
	live->is_reading_maps = false;
}

static void read_maps(void *context, struct process *process)
{
	struct live_tasks *live = context;
	CLEANUP(buffer_free) struct buffer buffer = { 0 };
	uint32_t timeouts = access_timeouts(live->access), tid;
	char *text = proc_read_maps(live->access, process->pid, &tid, &buffer);

	process->needs_maps = !text && access_timeouts(live->access) != timeouts;
	if (!text)
		return;

	struct thread *first = process_find_thread(process, process->pid);

	if (first && tid != process->pid)
		first->exited_at = live->tasks.shares.now;
	process_forget_mappings(process);
	add_mappings(live, process, text);
}

static void read_process(void *context, struct process *process)
{
	struct live_tasks *live = context;
	CLEANUP(id_list_free) struct id_list tids = { 0 };
	char name[TASK_NAME_SIZE];

	/* The record of its exec may be among those that were lost. */
	process->is_before_exec = false;
	/* Naming a thread brings it back to life. */
	vec_for_each(thread, &process->threads)
		thread->exited_at = thread->exited_at ?: live->tasks.shares.now;
	proc_list_threads(live->access, process->pid, &tids);
	vec_for_each(tid, &tids.ids)
		if (proc_read_name(live->access, *tid, name))
			process_name_thread(process, *tid, name);
	read_owner(live, process);
	if (share_is_exhausted(process->share)) {
		process_forget_mappings(process);
		process->needs_maps = true;
	} else {
		read_maps(live, process);
	}
}

static int64_t find_birth(void *context, struct process *process)
{
	const struct live_tasks *live = context;
	struct process_life life;

	if (!process->started_at && process->forked_at)
		process->started_at =
			process->forked_at + clock_ns(CLOCK_BOOTTIME) - clock_ns(CLOCK_MONOTONIC);
	if (!process->started_at && proc_read_life(live->access, process->pid, &life))
		process->started_at = (int64_t)life.started;
	if (!process->started_at)
		return 0;
	/* The clock may have been set since, and its files have the times of either setting. */
	return process->started_at + MIN(process->wall_offset, live->tasks.wall_offset);
}

static void note_mapping(void *context, struct process *process, struct mapping *mapping)
{
	struct live_tasks *live = context;

	/* What was running before us is seldom short-lived. */
	if (!live->is_reading_maps || live->images.keeps_copies)
		live_images_note_mapping(&live->images, process, mapping);
}

static void open_image(void *context, struct process *process, struct mapping *mapping)
{
	struct live_tasks *live = context;

	live_images_open(&live->images, process, mapping);
}

static bool is_fleeting(void *context, struct image *image)
{
	struct live_tasks *live = context;

	return live_images_is_fleeting(&live->images, image);
}

struct live_tasks *live_tasks_new(const struct live_tasks_options *options)
{
	struct live_tasks *live = calloc(1, sizeof(*live));

	if (!live)
		return NULL;
	live->access = options->access;
	live->images = (struct live_images){ &live->tasks,
					     options->keeps_copies,
					     { .access = options->access } };
	live->tasks.root = options->root;
	live->tasks.shares.limits = options->limits;
	live->tasks.shares.helper_time = options->access->helper_time;
	live->tasks.source = (struct task_source){
		.read_process = read_process,
		.read_maps = read_maps,
		.read_owner = read_owner,
		.read_name = read_name,
		.find_birth = find_birth,
		.note_mapping = note_mapping,
		.open_image = open_image,
		.is_fleeting = is_fleeting,
		.access = options->access,
		.patience = JIT_PATIENCE,
		.context = live,
	};
	return live;
}

void live_tasks_free(struct live_tasks *live)
{
	if (live)
		tasks_free(&live->tasks);
	free(live);
}

struct tasks *live_tasks_table(struct live_tasks *live)
{
	return &live->tasks;
}

void live_tasks_begin_round(struct live_tasks *live, int64_t now)
{
	tasks_begin_round(&live->tasks, now);
	live->tasks.wall_offset = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME);
}

void live_tasks_end_round(struct live_tasks *live)
{
	shares_meter(&live->tasks.shares, NULL);
	live_images_end_round(&live->images);
	tasks_sweep(&live->tasks);
}

static void add_descendants(struct live_tasks *live, const struct id_list *pids)
{
	struct tasks *tasks = &live->tasks;

	/* A child's ID is lower than its parent's once IDs have wrapped, so one pass is not enough.
	 */
	for (bool has_grown = true; has_grown;) {
		has_grown = false;
		vec_for_each(pid, &pids->ids) {
			if (tasks_find(tasks, *pid))
				continue;

			const struct process *parent =
				tasks_find(tasks, proc_parent(live->access, *pid));

			if (parent && tasks_add(tasks, *pid, parent))
				has_grown = true;
		}
	}
}

void live_tasks_scan(struct live_tasks *live)
{
	CLEANUP(id_list_free) struct id_list pids = { 0 };
	struct tasks *tasks = &live->tasks;

	proc_list_processes(live->access, &pids);
	if (tasks->root) {
		if (!tasks_find(tasks, tasks->root))
			tasks_add(tasks, tasks->root, NULL);
		add_descendants(live, &pids);
	} else {
		vec_for_each(pid, &pids.ids)
			if (!tasks_find(tasks, *pid))
				tasks_add(tasks, *pid, NULL);
	}
	vec_for_each(entry, &tasks->processes) {
		if (!entry->process || !entry->pid)
			continue;
		shares_meter(&tasks->shares, entry->process->share);
		read_process(live, entry->process);
	}
	shares_meter(&tasks->shares, NULL);
}

void live_tasks_read_process(struct live_tasks *live, uint32_t pid)
{
	struct process *process =
		tasks_find(&live->tasks, pid) ?: tasks_add(&live->tasks, pid, NULL);

	if (process)
		read_process(live, process);
}

#include "vitals/census.h"

#include <limits.h>

#include "base/clock.h"
#include "base/text.h"

/* A sweep looks at every process. In between, only those that are listed or changing are looked at.
 */
#define SWEEP_INTERVAL (3 * MINUTE)
/* It comes early once this part of the available memory has gone. */
#define SWEEP_LOSS_DIVISOR 32
/* The rings are filling meanwhile. The rest wait for the next census, but the first is whole. */
#define MAX_UNLISTED_READS 256
/* The growth at a program's start must not hide a slow leak for good. */
#define GROWTH_MEMORY (10 * MINUTE)
#define MIN_GROWTH_KIB 1

/* Neither hidepid nor another owner hides this clock. True if it cannot be read. */
static bool has_run(struct process *process)
{
	struct footprint *footprint = &process->footprint;
	int64_t before = footprint->cpu_time;
	struct timespec time;

	if (!footprint->clock && clock_getcpuclockid((pid_t)process->pid, &footprint->clock) != 0)
		return true;
	if (clock_gettime(footprint->clock, &time) < 0)
		return true;
	footprint->cpu_time = timespec_ns(time);
	return footprint->cpu_time != before;
}

static void read_size(const struct tasks *tasks, struct process *process)
{
	struct footprint *footprint = &process->footprint;
	uint32_t tid = process_living_thread(process), size = 0;

	/* This file never blocks, so the helper is needed only where /proc hides the process. */
	bool is_read = proc_read_resident_size(&direct_access, tid, &size) ||
		       proc_read_resident_size(tasks->source.access, tid, &size);

	/* So that the next sweep tries again. */
	if (!size)
		footprint->cpu_time = 0;
	footprint->has_no_memory = is_read && !size && !footprint->peak;
	footprint->is_settled = size == footprint->size;
	footprint->size = size;
	if (footprint->peak && size > footprint->peak)
		footprint->growth += (float)(size - footprint->peak);
	footprint->peak = MAX(footprint->peak, size);
}

static bool has_ended(const struct process *process)
{
	const struct thread *thread = process_find_thread(process, process_living_thread(process));

	return thread && thread->exited_at;
}

static void look_at(const struct tasks *tasks, struct process *process, bool sweeps,
		    unsigned *reads_left)
{
	struct footprint *footprint = &process->footprint;

	if (footprint->serial != process->serial) {
		footprint->serial = process->serial;
		footprint->has_no_memory = false;
		footprint->is_settled = false;
	}
	if (footprint->has_no_memory || process->is_before_exec)
		return;
	if (footprint->is_settled && !footprint->is_listed && !sweeps)
		return;
	if (has_ended(process)) {
		footprint->size = 0;
		return;
	}
	if (footprint->is_listed) {
		/* The kernel may take pages from one that sleeps. */
		if (has_run(process) || sweeps)
			read_size(tasks, process);
		return;
	}
	footprint->is_settled = *reads_left && !has_run(process);
	if (*reads_left && !footprint->is_settled) {
		read_size(tasks, process);
		--*reads_left;
	}
}

static struct resident resident_of(const struct process *process)
{
	struct resident resident = { .pid = process->pid, .size = process->footprint.size };

	text_copy(resident.process, sizeof(resident.process), process->name);
	return resident;
}

/* The one that has grown most of late and is not in the list, or NULL. */
static const struct process *find_growing(const struct tasks *tasks, const struct residents *list)
{
	const struct process *found = NULL;
	float most = MIN_GROWTH_KIB;

	vec_for_each(entry, &tasks->processes) {
		const struct process *process = entry->process;

		if (!process || process->footprint.growth <= most || !process->footprint.size)
			continue;

		struct resident resident = resident_of(process);

		if (!residents_find(list, &resident)) {
			found = process;
			most = process->footprint.growth;
		}
	}
	return found;
}

static void make_list(const struct tasks *tasks, struct residents *list)
{
	uint32_t least = 0;
	size_t growing_count = 0;

	list->count = 0;
	vec_for_each(entry, &tasks->processes) {
		struct process *process = entry->process;

		if (!process)
			continue;
		process->footprint.is_listed = false;
		growing_count += process->footprint.growth > MIN_GROWTH_KIB;
		if (process->footprint.size <= least || has_ended(process))
			continue;

		struct resident resident = resident_of(process);

		residents_rank(list, &resident);
		if (list->count == LARGEST_RESIDENTS)
			least = list->all[list->count - 1].size;
	}
	for (const struct process *growing; growing_count-- && list->count < MAX_RESIDENTS &&
					    (growing = find_growing(tasks, list));)
		list->all[list->count++] = resident_of(growing);
	for (size_t i = 0; i < list->count; i++)
		tasks_find(tasks, list->all[i].pid)->footprint.is_listed = true;
}

static bool is_sweep_due(struct census *census, int64_t now, uint64_t available)
{
	uint64_t most = MAX(census->most_available, available);
	bool is_due = now >= census->sweep_due || most - available > most / SWEEP_LOSS_DIVISOR;

	census->most_available = is_due ? available : most;
	if (is_due)
		census->sweep_due = now + SWEEP_INTERVAL;
	return is_due;
}

void census_take(struct census *census, struct tasks *tasks, int64_t now, uint64_t available,
		 struct residents *list)
{
	float fading = (float)GROWTH_MEMORY / (float)(GROWTH_MEMORY + now - census->taken_at);
	bool sweeps = is_sweep_due(census, now, available);
	unsigned reads_left = census->taken_at ? MAX_UNLISTED_READS : UINT_MAX;
	size_t count = tasks->processes.count;

	census->taken_at = now;
	census->first = census->first < count ? census->first : 0;
	for (size_t i = census->first; i < census->first + count; i++) {
		const struct process_entry *entry =
			&tasks->processes.items[i < count ? i : i - count];

		if (!entry->process || !entry->pid)
			continue;
		entry->process->footprint.growth *= fading;
		look_at(tasks, entry->process, sweeps, &reads_left);
	}
	if (!reads_left)
		census->first += MAX_UNLISTED_READS;
	make_list(tasks, list);
}

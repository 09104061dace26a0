#include "tasks/process.h"

#include "base/serial.h"
#include "base/text.h"

/* The kernel's default limit for all of a process's mappings. */
#define MAX_MAPPINGS 65530

struct process *process_new(uint32_t pid, struct share *share)
{
	struct process *process = share ? malloc(sizeof(*process)) : NULL;

	if (!process) {
		share_release(share);
		return NULL;
	}
	*process = (struct process){ .pid = pid, .serial = serial_next(), .share = share };
	charge_open(&process->charge, share);
	return process;
}

void process_forget_mappings(struct process *process)
{
	process->code_version = serial_next();
	vec_for_each(mapping, &process->mappings)
		mapping->image->references--;
	vec_free(&process->mappings);
	charge_add(&process->charge, USE_TABLES, -(int64_t)process->charge.held.bytes[USE_TABLES]);
}

void process_free(struct process *process)
{
	if (!process)
		return;
	process_forget_mappings(process);
	jit_map_free(&process->jit);
	vec_free(&process->threads);
	charge_close(&process->charge);
	share_release(process->share);
	free(process->unit);
	free(process);
}

static bool reserve_mappings(struct process *process, size_t count)
{
	if (count <= process->mappings.capacity)
		return true;
	if (count > MAX_MAPPINGS)
		return false;

	/* An array grows to at most twice what it needs. */
	int64_t most = (int64_t)(2 * count * sizeof(struct mapping));

	if (!charge_add(&process->charge, USE_TABLES,
			most - (int64_t)process->charge.held.bytes[USE_TABLES]))
		return false;
	return vec_reserve(&process->mappings, count);
}

bool process_inherit_code(struct process *child, const struct process *parent)
{
	child->code_version = serial_next();
	child->needs_maps = parent->needs_maps;
	child->program = parent->program;
	if (!reserve_mappings(child, parent->mappings.count))
		return false;
	vec_for_each(mapping, &parent->mappings) {
		mapping->image->references++;
		child->mappings.items[child->mappings.count++] = *mapping;
	}
	return true;
}

struct mapping *process_find_mapping(const struct process *process, uint64_t address)
{
	struct mapping *mapping = vec_floor(&process->mappings, start, address);

	return mapping && address < mapping->end ? mapping : NULL;
}

static void insert_mapping(struct process *process, struct mapping added)
{
	struct mapping *all = process->mappings.items, pieces[3];
	const struct mapping *last = vec_floor(&process->mappings, start, added.end - 1);
	size_t after = last ? (size_t)(last - all) + 1 : 0, first = after, count = 0;

	process->code_version = serial_next();
	while (first && all[first - 1].end > added.start)
		first--;
	if (first < after && all[first].start < added.start) {
		pieces[count] = all[first];
		pieces[count++].end = added.start;
	}
	pieces[count++] = added;
	if (first < after && all[after - 1].end > added.end) {
		pieces[count] = all[after - 1];
		pieces[count].offset += added.end - pieces[count].start;
		pieces[count++].start = added.end;
	}
	for (size_t i = 0; i < count; i++)
		pieces[i].image->references++;
	for (size_t i = first; i < after; i++)
		all[i].image->references--;
	memmove(all + first + count, all + after, (process->mappings.count - after) * sizeof(*all));
	memcpy(all + first, pieces, count * sizeof(*all));
	process->mappings.count = process->mappings.count + count - (after - first);
}

bool process_map(struct process *process, struct mapping added)
{
	if (!reserve_mappings(process, process->mappings.count + 2))
		return false;
	insert_mapping(process, added);
	return true;
}

void process_replace_image(struct process *process, struct mapping *mapping, struct image *image)
{
	mapping->image->references--;
	image->references++;
	mapping->image = image;
	process->code_version = serial_next();
}

struct thread *process_find_thread(const struct process *process, uint32_t tid)
{
	struct thread *thread = vec_floor(&process->threads, tid, tid);

	return thread && thread->tid == tid ? thread : NULL;
}

struct thread *process_name_thread(struct process *process, uint32_t tid, const char *name)
{
	struct thread named = { .tid = tid, .serial = serial_next() };

	text_copy(named.name, sizeof(named.name), name);
	if (tid == process->pid) {
		memcpy(process->name, named.name, sizeof(process->name));
		process->serial = serial_next();
	}

	struct thread *thread = process_find_thread(process, tid);

	if (!thread)
		thread = vec_insert_sorted(&process->threads, tid, tid);
	if (thread)
		*thread = named;
	return thread;
}

uint32_t process_living_thread(const struct process *process)
{
	const struct thread *first = process_find_thread(process, process->pid);

	if (first && !first->exited_at)
		return process->pid;
	vec_for_each(thread, &process->threads)
		if (!thread->exited_at)
			return (uint32_t)thread->tid;
	return process->pid;
}

void process_set_unit(struct process *process, const char *unit)
{
	if (unit && process->unit && !strcmp(unit, process->unit))
		return;
	free(process->unit);
	process->unit = unit ? strdup(unit) : NULL;
	process->serial = serial_next();
}

#include "tasks/process.h"

#include "base/text.h"

/* The kernel's default limit for all of a process's mappings. */
#define MAX_MAPPINGS 65530

struct process *process_new(uint32_t pid)
{
	struct process *process = calloc(1, sizeof(*process));

	if (process)
		process->pid = pid;
	return process;
}

static void note_new_code(struct process *process)
{
	static uint64_t last_version;

	process->code_version = ++last_version;
}

void process_forget_code(struct process *process)
{
	note_new_code(process);
	vec_for_each(mapping, &process->mappings)
		mapping->image->references--;
	vec_free(&process->mappings);
	jit_map_free(&process->jit);
}

void process_free(struct process *process)
{
	if (!process)
		return;
	process_forget_code(process);
	vec_free(&process->threads);
	free(process->unit);
	free(process);
}

void process_inherit(struct process *child, const struct process *parent)
{
	process_set_unit(child, parent->unit);
	note_new_code(child);
	if (!vec_reserve(&child->mappings, parent->mappings.count))
		return;
	vec_for_each(mapping, &parent->mappings) {
		mapping->image->references++;
		child->mappings.items[child->mappings.count++] = *mapping;
	}
}

const struct mapping *process_find_mapping(const struct process *process, uint64_t address)
{
	const struct mapping *mapping = vec_floor(&process->mappings, start, address);

	return mapping && address < mapping->end ? mapping : NULL;
}

static void insert_mapping(struct process *process, struct mapping added)
{
	struct mapping *all = process->mappings.items, pieces[3];
	const struct mapping *last = vec_floor(&process->mappings, start, added.end - 1);
	size_t after = last ? (size_t)(last - all) + 1 : 0, first = after, count = 0;

	note_new_code(process);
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

void process_map(struct process *process, struct images *images, const struct mmap_record *mmap,
		 int64_t age)
{
	process_map_image(process, mmap, images_get(images, mmap, age));
}

void process_map_image(struct process *process, const struct mmap_record *mmap, struct image *image)
{
	if (mmap->start + mmap->size <= mmap->start)
		return;
	/* No record tells of an unmapping, so stale entries can pile up. */
	if (process->mappings.count >= MAX_MAPPINGS)
		process_forget_code(process);
	if (!image || !vec_reserve(&process->mappings, process->mappings.count + 2)) {
		/* What was there before would give wrong names. */
		process_forget_code(process);
		return;
	}
	/* For memory with no file, the kernel gives the address as the offset. */
	insert_mapping(process, (struct mapping){ mmap->start, mmap->start + mmap->size,
						  *image->path == '/' ? mmap->offset : 0, image });
}

struct thread *process_find_thread(const struct process *process, uint32_t tid)
{
	struct thread *thread = vec_floor(&process->threads, tid, tid);

	return thread && thread->tid == tid ? thread : NULL;
}

static void forget_labels(struct process *process)
{
	vec_for_each(thread, &process->threads)
		thread->labels.generation = 0;
}

struct thread *process_name_thread(struct process *process, uint32_t tid, const char *name)
{
	struct thread named = { .tid = tid };

	text_copy(named.name, sizeof(named.name), name);
	if (tid == process->pid) {
		memcpy(process->name, named.name, sizeof(process->name));
		forget_labels(process);
	}

	struct thread *thread =
		process_find_thread(process, tid) ?: vec_insert_sorted(&process->threads, tid, tid);

	if (thread)
		*thread = named;
	return thread;
}

void process_set_unit(struct process *process, const char *unit)
{
	if (unit && process->unit && !strcmp(unit, process->unit))
		return;
	free(process->unit);
	process->unit = unit ? strdup(unit) : NULL;
	forget_labels(process);
}

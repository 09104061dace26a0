#include "counters/live.h"

#include <inttypes.h>

#include "counters/snapshot.h"
#include "tasks/proc_maps.h"

static ssize_t read_at(const struct live_process *process, uint64_t address, void *bytes,
		       size_t size)
{
	return process->access->read(process->access->context, &process->memory_file, address,
				     bytes, size);
}

static bool read_memory(void *context, uint64_t address, void *bytes, size_t size)
{
	return address <= INT64_MAX && read_at(context, address, bytes, size) == (ssize_t)size;
}

static void close_memory(void *context)
{
	const struct live_process *process = context;

	process->access->close(process->access->context, &process->memory_file);
}

static bool read_maps(struct live_process *process, struct error *error)
{
	struct proc_file file = { .kind = PROC_MAPS, .pid = process->pid, .tid = process->task };
	CLEANUP(buffer_free) struct buffer buffer = { 0 };
	struct maps_entry entry;

	for (char *text = access_text(process->access, file, &buffer); maps_next(&text, &entry);) {
		struct region region = { entry.start,  entry.end,
					 entry.offset, entry.key,
					 entry.path,   entry.is_writable && entry.is_shared };

		if (!strcmp(entry.path, "[stack]"))
			process->stack_end = entry.end;
		if (*entry.path == '/' && !memory_add_region(&process->memory, region))
			return fail_memory(error);
	}
	return process->memory.regions.count ||
	       fail(error, "process %" PRIu32 " has ended", process->pid);
}

/* A process whose first thread has left shows its memory only through the others. */
static uint32_t living_thread(const struct live_process *process)
{
	CLEANUP(id_list_free) struct id_list threads = { 0 };
	struct process_life life;

	if (!process->life.is_over)
		return process->pid;
	proc_list_threads(process->access, process->pid, &threads);
	vec_for_each(tid, &threads.ids)
		if (proc_read_life(process->access, *tid, &life) && !life.is_over)
			return *tid;
	return 0;
}

static bool open_memory(struct live_process *process, struct error *error)
{
	struct proc_file file = { .kind = PROC_MEMORY, .pid = process->pid, .tid = process->task };

	if (process->access->open(process->access->context, &file, &process->memory_file, NULL)) {
		process->memory = (struct memory){ read_memory, close_memory, process, { 0 } };
		return snapshot_wrap(&process->memory) || fail_memory(error);
	}
	if (errno == EACCES || errno == EPERM)
		return fail(error,
			    "not allowed to read the memory of process %" PRIu32
			    "; run as root, or as its user with kernel.yama.ptrace_scope = 0",
			    process->pid);
	return fail_errno(error, "cannot open the memory of process %" PRIu32, process->pid);
}

bool live_process_open(struct live_process *process, struct error *error)
{
	process->timeouts = access_timeouts(process->access);
	/* First, so that an exec in between cannot make inherited counts look like its own. */
	if (!proc_read_life(process->access, process->pid, &process->life))
		return fail(error, "there is no process %" PRIu32, process->pid);
	process->task = living_thread(process);
	if (!process->task)
		return fail(error,
			    "process %" PRIu32
			    " has no memory: it has ended, or is a kernel thread",
			    process->pid);
	return open_memory(process, error) && read_maps(process, error);
}

void live_process_free(struct live_process *process)
{
	memory_free(&process->memory);
}

bool live_process_is_unchanged(const struct live_process *process)
{
	char byte;

	/* Once the address space is gone, the file is at its end; until then, this is unmapped. */
	return read_at(process, 0, &byte, 1) != 0 &&
	       access_timeouts(process->access) == process->timeouts;
}

void live_object_free(struct live_object *object)
{
	elf_file_free(TAKE(object->file));
}

bool live_object_next(const struct live_process *process, struct live_object *object)
{
	const struct region *all = process->memory.regions.items;
	size_t index = object->region ? (size_t)(object->region - all) + 1 : 0;

	live_object_free(object);
	while (index < process->memory.regions.count && !region_may_start_object(&all[index]))
		index++;
	if (index == process->memory.regions.count)
		return false;
	*object = (struct live_object){ .region = &all[index],
					.loaded = { .memory = &process->memory,
						    .path = all[index].path } };
	return true;
}

enum live_object_state live_object_open(const struct live_process *process,
					struct live_object *object, struct error *error)
{
	const struct region *region = object->region;
	struct proc_file file = { .kind = PROC_MAPPED_FILE,
				  .pid = process->pid,
				  .tid = process->task,
				  .address = region->start,
				  .key = region->key };
	struct byte_source source;

	if (access_source(process->access, file, &source))
		object->file = elf_file_from_source(source, error);
	else
		error_format(error, 0, "the file that is mapped cannot be opened any more");
	object->loaded.file = object->file;
	if (object->file)
		return object_place(&object->loaded, region) ? OBJECT_PLACED : OBJECT_NOT_LOADED;
	if (memory_read_header(&process->memory, region, &object->header) && object->header.is_elf)
		return OBJECT_FILE_LOST;
	return OBJECT_NOT_LOADED;
}

#include "counters/live.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/file.h"
#include "counters/snapshot.h"
#include "tasks/proc_scan.h"

/* From the kernel's include/linux/sched.h. */
#define PF_EXITING 0x4
#define PF_FORKNOEXEC 0x40
#define PF_KTHREAD 0x200000

bool process_life_read(uint32_t pid, struct process_life *life)
{
	CLEANUP(buffer_free) struct buffer stat = { 0 };
	const char *text =
		file_read(&stat, "/proc/%" PRIu32 "/stat", pid) ? buffer_text(&stat) : "";
	const char *name = strchr(text, '('), *rest = strrchr(text, ')');
	unsigned flags;

	/* Fields 9 and 22 of proc(5). */
	if (!name || !rest ||
	    sscanf(rest + 1,
		   "%*s %*s %*s %*s %*s %*s %u %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %" SCNu64,
		   &flags, &life->started) != 2)
		return false;
	life->started *= (uint64_t)(SECOND / sysconf(_SC_CLK_TCK));
	life->is_over = flags & (PF_EXITING | PF_KTHREAD);
	life->is_fork = flags & PF_FORKNOEXEC;
	snprintf(life->name, sizeof(life->name), "%.*s", (int)(rest - name - 1), name + 1);
	return true;
}

static bool read_file(void *context, uint64_t address, void *bytes, size_t size)
{
	return address <= INT64_MAX && TEMP_FAILURE_RETRY(pread((int)(intptr_t)context, bytes, size,
								(off_t)address)) == (ssize_t)size;
}

static void close_file(void *context)
{
	close((int)(intptr_t)context);
}

static bool add_mapping(struct live_process *process, char *line)
{
	struct region region;
	char permissions[4];
	int path_start = 0;

	line[strcspn(line, "\n")] = 0;
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4c %" SCNx64 " %*s %" SCNu64 " %n",
		   &region.start, &region.end, permissions, &region.offset, &region.inode,
		   &path_start) != 5)
		return true;
	region.path = line + path_start;
	region.is_shared = permissions[1] == 'w' && permissions[3] == 's';
	if (!strcmp(region.path, "[stack]"))
		process->stack_end = region.end;
	return *region.path != '/' || memory_add_region(&process->memory, region);
}

static bool read_maps(struct live_process *process, struct error *error)
{
	CLEANUP(closep)
	int fd = proc_opener_open(&process->opener,
				  (struct proc_file){ .kind = PROC_MAPS, .pid = process->task });
	CLEANUP(fclosep) FILE *maps = fd < 0 ? NULL : fdopen(fd, "r");
	CLEANUP(freep) char *line = NULL;
	size_t capacity = 0;

	if (!maps)
		return fail_errno(error, "cannot read the memory map of process %" PRIu32,
				  process->pid);
	take_fd(&fd);
	while (getline(&line, &capacity, maps) > 0)
		if (!add_mapping(process, line))
			return fail_memory(error);
	return process->memory.regions.count ||
	       fail(error, "process %" PRIu32 " has ended", process->pid);
}

/* A process whose first thread has left shows its memory only through the others. */
static uint32_t living_thread(uint32_t pid)
{
	CLEANUP(id_list_free) struct id_list threads = { 0 };
	struct process_life life;

	proc_list_threads(pid, &threads);
	vec_for_each(tid, &threads.ids)
		if (process_life_read(*tid, &life) && !life.is_over)
			return *tid;
	return 0;
}

bool live_process_open(struct live_process *process, struct error *error)
{
	/* First, so that an exec in between cannot make inherited counts look like its own. */
	if (!process_life_read(process->pid, &process->life))
		return fail(error, "there is no process %" PRIu32, process->pid);
	process->task = process->life.is_over ? living_thread(process->pid) : process->pid;
	if (!process->task)
		return fail(error,
			    "process %" PRIu32
			    " has no memory: it has ended, or is a kernel thread",
			    process->pid);
	errno = 0;

	int fd = proc_opener_open(&process->opener,
				  (struct proc_file){ .kind = PROC_MEMORY, .pid = process->task });

	if (fd < 0 && (errno == EACCES || errno == EPERM))
		return fail(error,
			    "not allowed to read the memory of process %" PRIu32
			    "; run as root, or as its user with kernel.yama.ptrace_scope = 0",
			    process->pid);
	if (fd < 0)
		return fail_errno(error, "cannot open the memory of process %" PRIu32,
				  process->pid);
	process->fd = fd;
	process->memory = (struct memory){ read_file, close_file, (void *)(intptr_t)fd, { 0 } };
	return (snapshot_wrap(&process->memory) || fail_memory(error)) && read_maps(process, error);
}

void live_process_free(struct live_process *process)
{
	memory_free(&process->memory);
}

struct elf_file *live_process_file(const struct live_process *process, const struct region *region,
				   struct error *error)
{
	int fd = proc_opener_open(
		&process->opener,
		(struct proc_file){ PROC_MAPPED_FILE, process->task, region->start, region->end });

	if (fd >= 0)
		return elf_file_open(fd, error);
	error_format(error, 0, "the file that is mapped cannot be opened any more");
	return NULL;
}

bool live_process_is_unchanged(const struct live_process *process)
{
	char byte;

	/* Once the address space is gone, the file is at its end; until then, this is unmapped. */
	return pread(process->fd, &byte, 1, 0) != 0;
}

#include "tasks/proc_scan.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"

/* From the kernel's include/linux/sched.h. */
#define PF_EXITING 0x4
#define PF_FORKNOEXEC 0x40
#define PF_KTHREAD 0x200000

void id_list_free(struct id_list *list)
{
	vec_free(&list->ids);
}

static char *text_of(const struct file_access *access, enum proc_file_kind kind, uint32_t id,
		     struct buffer *text)
{
	return access_text(access, (struct proc_file){ .kind = kind, .pid = id }, text);
}

static void list_ids(const struct file_access *access, enum proc_file_kind kind, uint32_t pid,
		     struct id_list *list)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	char *next = text_of(access, kind, pid, &text);

	list->ids.count = 0;
	while (next) {
		uint32_t id = (uint32_t)strtoul(next, &next, 10);

		if (!id || !vec_push(&list->ids, id))
			return;
	}
}

void proc_list_processes(const struct file_access *access, struct id_list *pids)
{
	list_ids(access, PROC_PROCESSES, 0, pids);
}

void proc_list_threads(const struct file_access *access, uint32_t pid, struct id_list *tids)
{
	list_ids(access, PROC_THREADS, pid, tids);
}

static uint32_t status_number(const struct file_access *access, uint32_t id, const char *line_start)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	const char *status = text_of(access, PROC_STATUS, id, &text);
	const char *line = status ? strstr(status, line_start) : NULL;

	return line ? (uint32_t)strtoul(line + strlen(line_start), NULL, 10) : 0;
}

uint32_t proc_parent(const struct file_access *access, uint32_t pid)
{
	return status_number(access, pid, "\nPPid:");
}

uint32_t proc_process_of(const struct file_access *access, uint32_t tid)
{
	return status_number(access, tid, "\nTgid:");
}

bool proc_read_name(const struct file_access *access, uint32_t tid, char name[TASK_NAME_SIZE])
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	char *line = text_of(access, PROC_NAME, tid, &text);

	if (!line)
		return false;
	/* Only the last newline is the kernel's. */
	line[text.count - 1] = 0;
	text_copy(name, TASK_NAME_SIZE, line);
	return true;
}

bool proc_read_resident_size(const struct file_access *access, uint32_t tid, uint32_t *size)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	char *next = text_of(access, PROC_SIZES, tid, &text);

	if (!next)
		return false;

	uint64_t mapped = strtoull(next, &next, 10), resident = strtoull(next, NULL, 10);
	/* The kernel adds up a process's pages in batches, so a small one may seem to have none. */
	uint64_t bytes = MAX(resident, mapped ? 1 : 0) * (uint64_t)sysconf(_SC_PAGESIZE);

	*size = (uint32_t)MIN(bytes >> 10, UINT32_MAX);
	return true;
}

static const char *innermost_unit(char *cgroups)
{
	const char *unit = "";

	for (char *line; (line = strsep(&cgroups, "\n"));) {
		if (strncmp(line, "0::", 3) && !strstr(line, ":name=systemd:"))
			continue;
		for (const char *part; (part = strsep(&line, "/"));)
			if (text_ends_with(part, ".service") || text_ends_with(part, ".scope"))
				unit = part;
	}
	return unit;
}

bool proc_read_owner(const struct file_access *access, uint32_t pid, struct process_owner *owner)
{
	struct proc_file file = { .kind = PROC_CGROUP, .pid = pid };
	CLEANUP(buffer_free) struct buffer cgroups = { 0 };

	*owner->unit = 0;
	if (!access->read_text(access->context, &file, &cgroups, &owner->user) ||
	    !*buffer_text(&cgroups))
		return false;
	text_copy(owner->unit, sizeof(owner->unit), innermost_unit((char *)cgroups.items));
	return true;
}

bool proc_read_life(const struct file_access *access, uint32_t pid, struct process_life *life)
{
	CLEANUP(buffer_free) struct buffer stat = { 0 };
	const char *text = text_of(access, PROC_STAT, pid, &stat) ?: "";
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
	life->is_runnable = rest[2] == 'R';
	life->is_fork = flags & PF_FORKNOEXEC;
	snprintf(life->name, sizeof(life->name), "%.*s", (int)(rest - name - 1), name + 1);
	return true;
}

char *proc_read_maps(const struct file_access *access, uint32_t pid, uint32_t *tid,
		     struct buffer *text)
{
	struct proc_file file = { .kind = PROC_MAPS, .pid = pid };
	CLEANUP(id_list_free) struct id_list threads = { 0 };
	char *maps = access_text(access, file, text);
	int cause = errno;

	*tid = pid;
	if (maps)
		return maps;
	/* A process whose first thread has left shows its memory only through the others. */
	proc_list_threads(access, pid, &threads);
	vec_for_each(other, &threads.ids) {
		file.tid = *other;
		maps = *other == pid ? NULL : access_text(access, file, text);
		if (maps) {
			*tid = *other;
			return maps;
		}
	}
	errno = cause;
	return NULL;
}

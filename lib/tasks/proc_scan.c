#include "tasks/proc_scan.h"

#include <inttypes.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "base/text.h"

void id_list_free(struct id_list *list)
{
	vec_free(&list->ids);
}

static void list_numbers(const char *path, struct id_list *list)
{
	CLEANUP(closedirp) DIR *folder = opendir(path);

	list->ids.count = 0;
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		uint32_t id = (uint32_t)strtoul(entry->d_name, NULL, 10);

		if (id && !vec_push(&list->ids, id))
			return;
	}
}

void proc_list_processes(struct id_list *pids)
{
	list_numbers("/proc", pids);
}

void proc_list_threads(uint32_t pid, struct id_list *tids)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/task", pid);
	list_numbers(path, tids);
}

static uint32_t status_number(uint32_t id, const char *line_start)
{
	CLEANUP(buffer_free) struct buffer status = { 0 };
	const char *line = file_read(&status, "/proc/%" PRIu32 "/status", id)
				   ? strstr(buffer_text(&status), line_start)
				   : NULL;

	return line ? (uint32_t)strtoul(line + strlen(line_start), NULL, 10) : 0;
}

uint32_t proc_parent(uint32_t pid)
{
	return status_number(pid, "\nPPid:");
}

uint32_t proc_process_of(uint32_t tid)
{
	return status_number(tid, "\nTgid:");
}

struct thread *proc_read_thread(struct process *process, uint32_t tid)
{
	CLEANUP(buffer_free) struct buffer name = { 0 };

	if (!file_read(&name, "/proc/%" PRIu32 "/task/%" PRIu32 "/comm", process->pid, tid) ||
	    !name.count)
		return NULL;
	name.count--;
	return process_name_thread(process, tid, buffer_text(&name));
}

const char *cgroup_unit(char *text)
{
	const char *unit = NULL;

	for (char *line; (line = strsep(&text, "\n"));) {
		if (strncmp(line, "0::", 3) && !strstr(line, ":name=systemd:"))
			continue;
		for (const char *part; (part = strsep(&line, "/"));)
			if (text_ends_with(part, ".service") || text_ends_with(part, ".scope"))
				unit = part;
	}
	return unit;
}

bool proc_read_unit(struct process *process)
{
	CLEANUP(buffer_free) struct buffer cgroups = { 0 };

	if (!file_read(&cgroups, "/proc/%" PRIu32 "/cgroup", process->pid) ||
	    !*buffer_text(&cgroups))
		return false;
	process_set_unit(process, cgroup_unit((char *)cgroups.items));
	return true;
}

static bool parse_code_mapping(char *line, struct mmap_record *mmap)
{
	char permissions[5];
	unsigned major, minor;
	uint64_t end;
	int path_start = 0;

	line[strcspn(line, "\n")] = 0;
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4c %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &mmap->start, &end, permissions, &mmap->offset, &major, &minor, &mmap->inode,
		   &path_start) != 7 ||
	    permissions[2] != 'x')
		return false;
	mmap->size = end - mmap->start;
	mmap->device = makedev(major, minor);
	mmap->path = line + path_start;
	return true;
}

void proc_read_maps(struct process *process, struct images *images)
{
	CLEANUP(closep)
	int fd = proc_opener_open(&images->opener,
				  (struct proc_file){ .kind = PROC_MAPS, .pid = process->pid });
	CLEANUP(fclosep) FILE *maps = fd < 0 ? NULL : fdopen(fd, "r");
	CLEANUP(freep) char *line = NULL;
	struct mmap_record mmap = { .pid = process->pid };
	size_t capacity = 0;

	if (!maps)
		return;
	take_fd(&fd);
	for (bool is_first = true; getline(&line, &capacity, maps) > 0; is_first = false) {
		if (is_first)
			process_forget_code(process);
		if (parse_code_mapping(line, &mmap))
			process_map(process, images, &mmap, 0);
	}
}

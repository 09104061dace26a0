#include "harvest/targets.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/text.h"
#include "profile/merge.h"
#include "tasks/proc_scan.h"

#define SEPARATORS ", \t"
/* The kernel keeps no more of a process's name. */
#define MAX_PROCESS_NAME 15

static bool set_list(char list[HARVEST_LIST_SIZE], const char *names, size_t longest,
		     struct error *error)
{
	size_t used = 0;

	memset(list, 0, HARVEST_LIST_SIZE);
	for (size_t length; *(names += strspn(names, SEPARATORS)); names += length) {
		length = strcspn(names, SEPARATORS);
		if (memchr(names, '/', length))
			return fail(error, "'%.*s' is a path; give the name alone", (int)length,
				    names);

		size_t kept = strcspn(names, "*?[") < length ? length : MIN(length, longest);

		used += (size_t)snprintf(list + used, HARVEST_LIST_SIZE - used, "%s%.*s",
					 used ? "," : "", (int)kept, names);
		if (used >= HARVEST_LIST_SIZE)
			return fail(error, "the list is too long; use patterns such as 'app-*'");
	}
	return true;
}

bool harvest_targets_set_units(struct harvest_targets *targets, const char *names,
			       struct error *error)
{
	return set_list(targets->units, names, SIZE_MAX, error);
}

bool harvest_targets_set_processes(struct harvest_targets *targets, const char *names,
				   struct error *error)
{
	return set_list(targets->processes, names, MAX_PROCESS_NAME, error);
}

bool harvest_targets_include(const struct harvest_targets *targets, uint32_t pid,
			     char unit[HARVEST_UNIT_SIZE])
{
	CLEANUP(buffer_free) struct buffer cgroups = { 0 };
	char name[32];
	bool is_named = *targets->processes &&
			file_read_line(name, sizeof(name), "/proc/%" PRIu32 "/comm", pid) &&
			selection_matches(targets->processes, name);

	*unit = 0;
	if ((is_named || *targets->units) && file_read(&cgroups, "/proc/%" PRIu32 "/cgroup", pid) &&
	    *buffer_text(&cgroups))
		text_copy(unit, HARVEST_UNIT_SIZE, cgroup_unit((char *)cgroups.items) ?: "");
	return is_named ||
	       (*unit && *targets->units && selection_matches_unit(targets->units, unit));
}

int harvest_targets_open(const struct harvest_targets *targets, const struct proc_file *file)
{
	char unit[HARVEST_UNIT_SIZE];

	if (file->kind != PROC_MEMORY)
		return proc_file_open(file);
	if (!harvest_targets_include(targets, file->pid, unit))
		return -1;

	CLEANUP(closep) int fd = proc_file_open(file);

	/* Again, in case the number has just passed to another process or program. */
	return harvest_targets_include(targets, file->pid, unit) ? take_fd(&fd) : -1;
}

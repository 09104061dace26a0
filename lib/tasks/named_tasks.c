#include "tasks/named_tasks.h"

#include "base/text.h"
#include "profile/merge.h"

#define SEPARATORS ", \t"
/* The kernel keeps no more of a process's name. */
#define MAX_PROCESS_NAME 15

static bool set_list(char list[NAME_LIST_SIZE], const char *names, size_t longest,
		     struct error *error)
{
	size_t used = 0;

	memset(list, 0, NAME_LIST_SIZE);
	for (size_t length; *(names += strspn(names, SEPARATORS)); names += length) {
		length = strcspn(names, SEPARATORS);
		if (memchr(names, '/', length))
			return fail(error, "'%.*s' is a path; give the name alone", (int)length,
				    names);

		size_t kept = strcspn(names, "*?[") < length ? length : MIN(length, longest);

		used += (size_t)snprintf(list + used, NAME_LIST_SIZE - used, "%s%.*s",
					 used ? "," : "", (int)kept, names);
		if (used >= NAME_LIST_SIZE)
			return fail(error, "the list is too long; use patterns such as 'app-*'");
	}
	return true;
}

bool named_tasks_set_units(struct named_tasks *targets, const char *names, struct error *error)
{
	return set_list(targets->units, names, SIZE_MAX, error);
}

bool named_tasks_set_processes(struct named_tasks *targets, const char *names, struct error *error)
{
	return set_list(targets->processes, names, MAX_PROCESS_NAME, error);
}

bool named_tasks_include(const struct named_tasks *targets, const struct file_access *access,
			 uint32_t pid, char unit[UNIT_NAME_SIZE])
{
	char name[TASK_NAME_SIZE];
	struct process_owner owner;
	bool is_named = *targets->processes && proc_read_name(access, pid, name) &&
			selection_matches(targets->processes, name);

	*unit = 0;
	if ((is_named || *targets->units) && proc_read_owner(access, pid, &owner))
		text_copy(unit, UNIT_NAME_SIZE, owner.unit);
	return is_named ||
	       (*unit && *targets->units && selection_matches_unit(targets->units, unit));
}

bool named_tasks_match(const struct named_tasks *targets, const struct process *process)
{
	return (*targets->processes && selection_matches(targets->processes, process->name)) ||
	       (*targets->units && selection_matches_unit(targets->units, process->unit));
}

static bool allow(const struct named_tasks *targets, const struct proc_file *file)
{
	char unit[UNIT_NAME_SIZE];
	bool is_own_thread = !file->tid || proc_process_of(&direct_access, file->tid) == file->pid;

	if (is_own_thread && named_tasks_include(targets, &direct_access, file->pid, unit))
		return true;
	errno = ESRCH;
	return false;
}

int named_tasks_open_memory(const struct named_tasks *targets, const struct proc_file *file)
{
	if (!allow(targets, file))
		return -1;

	CLEANUP(closep) int fd = proc_file_open(file);

	/* Again, in case the number has just passed to another process or program. */
	return fd >= 0 && allow(targets, file) ? take_fd(&fd) : -1;
}

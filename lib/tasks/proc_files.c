#include "tasks/proc_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"

static bool read_link(const char *link, char target[PATH_MAX])
{
	ssize_t length = readlink(link, target, PATH_MAX - 1);

	target[MAX(length, 0)] = 0;
	return length > 0;
}

/*
 * The kernel names an open file by its true path. If that is the mapping's name too, no link that
 * was put in the way has led us elsewhere.
 */
static int open_if_named(const char *route, int flags, const char *mapped_path)
{
	CLEANUP(closep) int fd = open(route, O_PATH | O_CLOEXEC | flags);
	char link[32], path[PATH_MAX];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	return fd >= 0 && read_link(link, path) && !strcmp(path, mapped_path)
		       ? file_reopen_regular(fd)
		       : -1;
}

static int open_mapped_file(const struct proc_file *file)
{
	char route[PATH_MAX + 32], path[PATH_MAX];

	snprintf(route, sizeof(route), "/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64,
		 file->pid, file->start, file->end);
	if (!read_link(route, path))
		return -1;

	/* Following that link needs CAP_SYS_ADMIN. It and "exe" reach deleted files too. */
	int fd = file_open_regular(route);

	if (fd < 0) {
		snprintf(route, sizeof(route), "/proc/%" PRIu32 "/exe", file->pid);
		fd = open_if_named(route, 0, path);
	}
	if (fd < 0) {
		snprintf(route, sizeof(route), "/proc/%" PRIu32 "/root%s", file->pid, path);
		fd = open_if_named(route, O_NOFOLLOW, path);
	}
	return fd >= 0 ? fd : open_if_named(path, O_NOFOLLOW, path);
}

static int open_jit_map(uint32_t pid)
{
	struct stat process, map;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%" PRIu32, pid);
	if (stat(path, &process) < 0)
		return -1;
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/root/tmp/perf-%" PRIu32 ".map", pid, pid);

	CLEANUP(closep) int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);

	/* A second name could be a user's hard link to a file that only root may read. */
	if (fd < 0 || fstat(fd, &map) < 0 || map.st_nlink != 1 ||
	    (map.st_uid && map.st_uid != process.st_uid))
		return -1;
	return file_reopen_regular(fd);
}

int proc_file_open(const struct proc_file *file)
{
	char path[32];

	switch (file->kind) {
	case PROC_MAPS:
		snprintf(path, sizeof(path), "/proc/%" PRIu32 "/maps", file->pid);
		return open(path, O_RDONLY | O_CLOEXEC);
	case PROC_MEMORY:
		snprintf(path, sizeof(path), "/proc/%" PRIu32 "/mem", file->pid);
		return open(path, O_RDONLY | O_CLOEXEC);
	case PROC_MAPPED_FILE:
		return open_mapped_file(file);
	case PROC_JIT_MAP:
		return open_jit_map(file->pid);
	default:
		return -1;
	}
}

#include "tasks/proc_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "base/file.h"
#include "tasks/proc_maps.h"

/* A process decides how long its list of mappings is. */
#define MAX_TEXT_SIZE (4 << 20)
#define ROUTE_SIZE (PATH_MAX + 64)

/* Once the first thread has ended, only the others show the process's memory and root. */
static void route_to(char route[ROUTE_SIZE], const struct proc_file *file, const char *name)
{
	snprintf(route, ROUTE_SIZE, "/proc/%" PRIu32 "/%s", file->tid ?: file->pid, name);
}

static bool list_numbers(const char *path, struct buffer *text)
{
	CLEANUP(closedirp) DIR *folder = opendir(path);

	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		if (*entry->d_name >= '1' && *entry->d_name <= '9')
			buffer_printf(text, "%s\n", entry->d_name);
	return folder && !text->failed;
}

static bool read_bounded(const char *path, struct buffer *text)
{
	CLEANUP(closep) int fd = open(path, O_RDONLY | O_CLOEXEC);
	char chunk[4096];

	while (fd >= 0 && text->count < MAX_TEXT_SIZE && !text->failed) {
		ssize_t size = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)));

		if (size <= 0)
			return size == 0;
		buffer_bytes(text, chunk, (size_t)size);
	}
	return fd >= 0 && !text->failed;
}

/* Unlike the files in it, the folder keeps its owner when the process cannot dump core. */
static uint32_t user_of(uint32_t pid)
{
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%" PRIu32, pid);
	return stat(path, &status) == 0 ? status.st_uid : USER_UNKNOWN;
}

bool proc_file_read_text(const struct proc_file *file, struct buffer *text, uint32_t *user)
{
	static const char *const names[] = {
		[PROC_SIZES] = "statm",	  [PROC_THREADS] = "task",    [PROC_NAME] = "comm",
		[PROC_CGROUP] = "cgroup", [PROC_STATUS] = "status",   [PROC_STAT] = "stat",
		[PROC_MAPS] = "maps",	  [PROC_SYSCALL] = "syscall", [PROC_WCHAN] = "wchan",
	};
	char route[ROUTE_SIZE];

	text->count = 0;
	*user = file->kind == PROC_CGROUP ? user_of(file->pid) : USER_UNKNOWN;
	if (file->kind == PROC_PROCESSES)
		return list_numbers("/proc", text);
	if (file->kind >= ARRAY_SIZE(names)) {
		errno = EINVAL;
		return false;
	}
	route_to(route, file, names[file->kind]);
	/* By this way the kernel checks that the thread is that process's. */
	if (file->kind == PROC_SYSCALL)
		snprintf(route, sizeof(route), "/proc/%" PRIu32 "/task/%" PRIu32 "/syscall",
			 file->pid, file->tid);
	return file->kind == PROC_THREADS ? list_numbers(route, text) : read_bounded(route, text);
}

static bool read_link(const char *link, char target[PATH_MAX])
{
	ssize_t length = readlink(link, target, PATH_MAX - 1);

	target[MAX(length, 0)] = 0;
	return length > 0;
}

static bool read_true_path(int fd, char path[PATH_MAX])
{
	char link[32];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	return read_link(link, path);
}

void proc_file_true_path(int fd, struct buffer *path)
{
	char found[PATH_MAX];

	read_true_path(fd, found);
	path->count = 0;
	buffer_bytes(path, found, strlen(found));
}

/*
 * The kernel names an open file by its true path. If that is the mapping's name too, no link that
 * was put in the way has led us elsewhere.
 */
static int open_if_named(const char *route, int flags, const char *mapped_path)
{
	CLEANUP(closep) int fd = open(route, O_PATH | O_CLOEXEC | flags);
	char path[PATH_MAX];

	if (fd < 0 || !read_true_path(fd, path))
		return -1;
	if (strcmp(path, mapped_path) != 0) {
		errno = ENOENT;
		return -1;
	}
	return file_reopen_regular(fd);
}

/* A mapping may have been split since its record, so its link is looked for by one address. */
static bool find_mapping_link(const struct proc_file *file, char route[ROUTE_SIZE])
{
	route_to(route, file, "map_files");

	CLEANUP(closedirp) DIR *folder = opendir(route);

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		char *dash;
		uint64_t start = strtoull(entry->d_name, &dash, 16);

		if (*dash == '-' && start <= file->address &&
		    file->address < strtoull(dash + 1, NULL, 16)) {
			snprintf(route + strlen(route), PATH_MAX, "/%s", entry->d_name);
			return true;
		}
	}
	errno = ENOENT;
	return false;
}

static int open_mapped_file(const struct proc_file *file)
{
	char route[ROUTE_SIZE], path[PATH_MAX];

	if (!find_mapping_link(file, route) || !read_link(route, path))
		return -1;

	/* Following that link needs CAP_CHECKPOINT_RESTORE. It and "exe" reach deleted files too.
	 */
	int fd = file_open_regular(route);

	if (fd < 0) {
		route_to(route, file, "exe");
		fd = open_if_named(route, 0, path);
	}
	if (fd < 0) {
		route_to(route, file, "root");
		snprintf(route + strlen(route), PATH_MAX, "%s", path);
		fd = open_if_named(route, O_NOFOLLOW, path);
	}
	return fd >= 0 ? fd : open_if_named(path, O_NOFOLLOW, path);
}

uint32_t proc_inner_id(const char *status, const char *line_start, uint32_t otherwise)
{
	const char *line = strstr(status, line_start);
	const char *last = line ? memrchr(line, '\t', strcspn(line + 1, "\n")) : NULL;

	return last ? (uint32_t)strtoul(last, NULL, 10) : otherwise;
}

/* The ID that the process knows itself by, in the innermost PID namespace. */
static uint32_t inner_pid(uint32_t pid)
{
	CLEANUP(buffer_free) struct buffer status = { 0 };

	if (!file_read(&status, "/proc/%" PRIu32 "/status", pid))
		return pid;

	return proc_inner_id(buffer_text(&status), "\nNStgid:", pid);
}

static int open_jit_map(const struct proc_file *file)
{
	uint32_t user = user_of(file->pid);
	char root[ROUTE_SIZE], path[ROUTE_SIZE + 32];
	struct stat map;

	/* Its last lines are read after the process has gone, in the hope that it shared our /tmp.
	 */
	route_to(root, file, "root");
	if (user == USER_UNKNOWN || access(root, F_OK) < 0) {
		user = file->user;
		*root = 0;
	}
	snprintf(path, sizeof(path), "%s/tmp/perf-%" PRIu32 ".map", root, inner_pid(file->pid));

	CLEANUP(closep) int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0 || fstat(fd, &map) < 0)
		return -1;
	/* A second name could be a user's hard link to a file that only root may read. */
	if (map.st_nlink != 1 || (map.st_uid && map.st_uid != user)) {
		errno = EPERM;
		return -1;
	}
	return file_reopen_regular(fd);
}

int proc_file_open(const struct proc_file *file)
{
	char route[ROUTE_SIZE];

	switch (file->kind) {
	case PROC_MEMORY:
		route_to(route, file, "mem");
		return open(route, O_RDONLY | O_CLOEXEC);
	case PROC_MAPPED_FILE:
		return open_mapped_file(file);
	case PROC_JIT_MAP:
		return open_jit_map(file);
	case PROC_PATH:
		return file_open_regular(file->path);
	default:
		errno = EINVAL;
		return -1;
	}
}

/*
 * On overlayfs and btrfs, stat() gives other numbers than a mapping has. So the file is mapped here
 * too, without being touched, and the kernel is asked what it calls that mapping.
 */
static bool maps_as(int fd, const struct file_key *wanted)
{
	void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
	struct file_key key;

	if (page == MAP_FAILED)
		return false;

	bool is_found = maps_find_own(page, &key);

	munmap(page, 1);
	return is_found && key.device == wanted->device && key.inode == wanted->inode;
}

bool proc_file_examine(int fd, const struct proc_file *file, struct file_facts *facts)
{
	struct statfs file_system;
	struct stat status;

	if (fstat(fd, &status) < 0)
		return false;
	*facts = (struct file_facts){ .device = status.st_dev,
				      .inode = status.st_ino,
				      .size = (uint64_t)status.st_size,
				      .modified = timespec_ns(status.st_mtim),
				      .changed = timespec_ns(status.st_ctim),
				      .is_deleted = !status.st_nlink };
	if (!file->checks_key)
		return true;
	facts->has_key = facts->device == file->key.device && facts->inode == file->key.inode;
	if (!facts->has_key)
		facts->has_key = maps_as(fd, &file->key);
	if (!facts->has_key && fstatfs(fd, &file_system) == 0)
		facts->is_on_overlay = file_system.f_type == OVERLAYFS_SUPER_MAGIC;
	return true;
}

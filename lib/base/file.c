#include "base/file.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/text.h"

#define RESERVED_DESCRIPTORS 512

static int open_formatted(const char *format, va_list arguments) PRINTF_LIKE(1, 0);
static int open_formatted(const char *format, va_list arguments)
{
	char path[PATH_MAX];

	vsnprintf(path, sizeof(path), format, arguments);
	return open(path, O_RDONLY | O_CLOEXEC);
}

bool file_read(struct buffer *contents, const char *format, ...)
{
	uint8_t chunk[4096];
	va_list arguments;
	ssize_t size;

	va_start(arguments, format);
	CLEANUP(closep) int fd = open_formatted(format, arguments);
	va_end(arguments);
	contents->count = 0;
	if (fd < 0)
		return false;
	while ((size = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)))) > 0 && !contents->failed)
		buffer_bytes(contents, chunk, (size_t)size);
	return size == 0 && !contents->failed;
}

bool file_read_line(char *line, size_t size, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	CLEANUP(closep) int fd = open_formatted(format, arguments);
	va_end(arguments);
	ssize_t length = fd < 0 ? -1 : read(fd, line, size - 1);

	line[MAX(length, 0)] = 0;
	line[strcspn(line, "\n")] = 0;
	return length >= 0;
}

long long file_read_number(const char *path, long long otherwise)
{
	char line[32], *end;

	file_read_line(line, sizeof(line), "%s", path);
	long long number = strtoll(line, &end, 10);

	return end == line ? otherwise : number;
}

ssize_t file_read_at(int fd, uint64_t offset, void *bytes, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t got = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));

		if (got < 0 && errno == EINTR)
			continue;
		if (got < 0 && !done)
			return -1;
		if (got <= 0)
			break;
		done += (size_t)got;
	}
	return (ssize_t)done;
}

bool file_write_all(int fd, const void *bytes, size_t size)
{
	for (const uint8_t *next = bytes; size;) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, next, size));

		if (written < 0)
			return false;
		next += written;
		size -= (size_t)written;
	}
	return true;
}

static bool write_in_place(const char *path, const struct buffer *contents, struct error *error)
{
	CLEANUP(closep)
	int fd =
		strcmp(path, "-") ? open(path, O_WRONLY | O_TRUNC | O_CLOEXEC) : dup(STDOUT_FILENO);

	return (fd >= 0 && file_write_all(fd, contents->items, contents->count)) ||
	       fail_errno(error, "cannot write %s", path);
}

bool file_sync_parent(const char *path)
{
	char copy[PATH_MAX];

	text_copy(copy, sizeof(copy), path);

	CLEANUP(closep) int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	/* A folder may be writable and not readable, and not every file system syncs folders. */
	return fd < 0 ? errno == EACCES : fsync(fd) == 0 || errno == EINVAL;
}

bool file_make_parents(const char *path)
{
	char folder[PATH_MAX];
	struct stat status;

	for (const char *slash = path; (slash = strchr(slash + !!*slash, '/'));) {
		if (!slash[strspn(slash, "/")])
			break;
		snprintf(folder, sizeof(folder), "%.*s", (int)(slash - path), path);
		if (stat(folder, &status) < 0 && mkdir(folder, 0777) < 0 && errno != EEXIST)
			return false;
	}
	return true;
}

bool file_is_same(const char *left, const char *right)
{
	struct stat a, b;

	return stat(left, &a) == 0 && stat(right, &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

/* Without its group, the group's rights would go to other people. */
static void inherit_rights(int fd, const struct stat *old)
{
	mode_t mode = old->st_mode & 0777;

	if (fchown(fd, old->st_uid, old->st_gid) < 0 && fchown(fd, (uid_t)-1, old->st_gid) < 0)
		mode &= ~(mode_t)S_IRWXG;
	/* FAT has no modes to keep. */
	(void)fchmod(fd, mode);
}

static bool write_and_rename(int fd, const struct buffer *contents, const char *from,
			     const char *to)
{
	if (!file_write_all(fd, contents->items, contents->count) || fsync(fd) < 0)
		return false;
	if (rename(from, to) < 0)
		return false;
	return file_sync_parent(to);
}

bool file_replace(const char *path, const struct buffer *contents, struct error *error)
{
	char temporary[PATH_MAX + 32];
	struct stat old;
	bool exists = lstat(path, &old) == 0;

	if (contents->failed)
		return fail_memory(error);
	/* A rename would destroy a device, a pipe or a link such as /dev/stdout. */
	if (!strcmp(path, "-") || (exists && !S_ISREG(old.st_mode)))
		return write_in_place(path, contents, error);

	snprintf(temporary, sizeof(temporary), "%s.%d.tmp", path, (int)getpid());
	CLEANUP(closep)
	int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);

	if (fd < 0)
		return fail_errno(error, "cannot write %s", path);
	if (exists)
		inherit_rights(fd, &old);
	if (write_and_rename(fd, contents, temporary, path))
		return true;
	error_format(error, errno, "cannot write %s", path);
	unlink(temporary);
	return false;
}

int file_reopen_regular(int path_fd)
{
	struct stat status;
	char link[32];

	if (fstat(path_fd, &status) < 0)
		return -1;
	if (!S_ISREG(status.st_mode)) {
		errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
		return -1;
	}
	snprintf(link, sizeof(link), "/proc/self/fd/%d", path_fd);
	/* Without O_NONBLOCK, the owner's lease on the file would hold us up. */
	return open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

int file_open_regular(const char *path)
{
	CLEANUP(closep) int path_fd = open(path, O_PATH | O_CLOEXEC);

	return path_fd < 0 ? -1 : file_reopen_regular(path_fd);
}

void file_allow_many_open(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

void file_reserve_descriptors(void)
{
	CLEANUP(closep) int root = open("/", O_PATH | O_CLOEXEC);
	int highest = fcntl(root, F_DUPFD_CLOEXEC, RESERVED_DESCRIPTORS - 1);

	closep(&highest);
}

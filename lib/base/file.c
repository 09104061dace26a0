#include "base/file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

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

bool file_replace(const char *path, const struct buffer *contents, struct error *error)
{
	char temporary[PATH_MAX + 32];
	struct stat status;

	if (contents->failed)
		return fail_memory(error);
	/* A rename would destroy a device, a pipe or a link such as /dev/stdout. */
	if (!strcmp(path, "-") || (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)))
		return write_in_place(path, contents, error);

	snprintf(temporary, sizeof(temporary), "%s.%d.tmp", path, (int)getpid());
	CLEANUP(closep) int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd >= 0 && file_write_all(fd, contents->items, contents->count) && fsync(fd) == 0 &&
	    rename(temporary, path) == 0)
		return true;
	error_format(error, errno, "cannot write %s", path);
	if (fd >= 0)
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

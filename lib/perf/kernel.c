#include "perf/kernel.h"

#include <sys/mman.h>
#include <sys/syscall.h>

int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group)
{
	/* A copy, because the kernel writes to it when it does not know the size. */
	struct perf_event_attr copy = *attr;

	return (int)syscall(SYS_perf_event_open, &copy, pid, cpu, group, PERF_FLAG_FD_CLOEXEC);
}

bool perf_control(int fd, unsigned long request, uintptr_t argument)
{
	return ioctl(fd, request, argument) == 0;
}

bool perf_read(int fd, void *reading, size_t size)
{
	return read(fd, reading, size) == (ssize_t)size;
}

void *perf_map(int fd, size_t size)
{
	void *base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	return base == MAP_FAILED ? NULL : base;
}

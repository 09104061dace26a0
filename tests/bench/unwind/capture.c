/*
 * Preloaded into a program, or linked with it, this takes timer-driven snapshots like perf's, which
 * user-mode QEMU cannot provide. It writes `samples`, `maps` and `vdso` in the current folder, and
 * ends the program after CAPTURE_COUNT snapshots.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/time.h>
#include <unistd.h>

#include "snapshot.h"

enum {
	PAGE = 4096,
	VDSO_SIZE = 2 * PAGE,
	PERIOD_MICROSECONDS = 4000,
};

/* A signal handler has no other way to its state. */
static struct {
	int output, probe[2];
	long left;
	bool busy;
	struct snapshot_header header;
	uint8_t bytes[SNAPSHOT_STACK_SIZE];
} capture;

/* Passing the memory through a pipe turns a fault into an error. */
static size_t copy_memory(uintptr_t from, size_t limit)
{
	size_t done = 0;

	while (done < limit) {
		size_t size = MIN(PAGE - (from + done) % PAGE, limit - done);

		if (write(capture.probe[1], (const void *)(from + done), size) != (ssize_t)size ||
		    read(capture.probe[0], capture.bytes + done, size) != (ssize_t)size)
			break;
		done += size;
	}
	return done;
}

static void put(int fd, const void *bytes, size_t size)
{
	if (write(fd, bytes, size) != (ssize_t)size)
		_exit(1);
}

static int create(const char *name)
{
	return open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
}

static void finish(void)
{
	int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC), copy = create("maps");
	ssize_t size;

	while ((size = read(maps, capture.bytes, sizeof(capture.bytes))) > 0)
		put(copy, capture.bytes, (size_t)size);
	put(create("vdso"), capture.bytes, copy_memory(getauxval(AT_SYSINFO_EHDR), VDSO_SIZE));
	_exit(0);
}

static void take_snapshot(int number, siginfo_t *info, void *context)
{
	(void)number;
	(void)info;
	if (__atomic_test_and_set(&capture.busy, __ATOMIC_ACQUIRE))
		return;
	int saved_errno = errno;
	uintptr_t sp =
		copy_registers(&((ucontext_t *)context)->uc_mcontext, capture.header.registers);
	size_t size = copy_memory(sp, SNAPSHOT_STACK_SIZE);

	capture.header.stack_size = size;
	put(capture.output, &capture.header, sizeof(capture.header));
	put(capture.output, capture.bytes, size);
	if (--capture.left <= 0)
		finish();
	errno = saved_errno;
	__atomic_clear(&capture.busy, __ATOMIC_RELEASE);
}

__attribute__((constructor)) static void start(void)
{
	struct sigaction action = { .sa_sigaction = take_snapshot,
				    .sa_flags = SA_SIGINFO | SA_RESTART };
	struct itimerval timer = { { 0, PERIOD_MICROSECONDS }, { 0, PERIOD_MICROSECONDS } };
	const char *count = getenv("CAPTURE_COUNT");

	if (!count)
		return;
	capture.left = strtol(count, NULL, 10);
	capture.output = create("samples");
	sigfillset(&action.sa_mask);
	if (pipe(capture.probe) || sigaction(SIGPROF, &action, NULL) ||
	    setitimer(ITIMER_PROF, &timer, NULL))
		_exit(1);
}

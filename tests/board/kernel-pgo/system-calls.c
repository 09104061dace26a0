/*
 * usage: system-calls ROUNDS
 * Each round makes one getppid(), one read of /dev/zero and six other system calls. Prints the
 * instructions that they took, in the kernel and outside it.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PATH "/usr/bin/busybox"

static long check(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void do_round(int zero, const int ends[2])
{
	int file = check(open(PATH, O_RDONLY), PATH);
	struct stat status;
	char bytes[64];

	syscall(SYS_getppid);
	check(read(zero, bytes, sizeof(bytes)), "/dev/zero");
	check(write(ends[1], bytes, sizeof(bytes)), "writing the pipe");
	check(read(ends[0], bytes, sizeof(bytes)), "reading the pipe");
	check(fstat(file, &status), "fstat");
	check(read(file, bytes, sizeof(bytes)), PATH);
	check(close(file), "close");
}

int main(int argc, char **argv)
{
	struct perf_event_attr event = { .size = sizeof(event),
					 .type = PERF_TYPE_HARDWARE,
					 .config = PERF_COUNT_HW_INSTRUCTIONS };
	int zero = check(open("/dev/zero", O_RDONLY), "/dev/zero"), ends[2];
	uint64_t instructions = 0;

	if (argc != 2)
		errx(2, "usage: system-calls ROUNDS");
	check(pipe(ends), "pipe");

	int counter = check(syscall(SYS_perf_event_open, &event, 0, -1, -1, 0), "perf_event_open");

	for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--)
		do_round(zero, ends);
	check(read(counter, &instructions, sizeof(instructions)), "reading the counter");
	printf("%" PRIu64 "\n", instructions);
	return 0;
}

/*
 * switcher ROUNDS: two threads of one core pass a byte to and fro, and it prints the nanoseconds
 * for each switch. switcher ROUNDS MICROSECONDS: one thread sleeps that long, so often.
 */
#define _GNU_SOURCE 1
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static int there[2], back[2];

static void *echo(void *unused)
{
	char byte;

	while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
		continue;
	return unused;
}

static double nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	pthread_t thread;
	char byte = 0;

	for (long i = 0; argc > 2 && i < rounds; i++)
		usleep((useconds_t)strtol(argv[2], NULL, 10));
	if (argc != 2)
		return argc < 2;
	/* Without this, a wake-up would preempt the waker, and rounds would differ. */
	if (sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 }) < 0)
		return 1;
	if (pipe(there) < 0 || pipe(back) < 0 || pthread_create(&thread, NULL, echo, NULL))
		return 1;

	double start = nanoseconds();

	for (long i = 0; i < rounds; i++)
		if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
			return 1;
	printf("%.0f\n", (nanoseconds() - start) / (double)(2 * rounds));
	return 0;
}

/*
 * A service that never exits, to be built with instrumentation. It takes commands on the pipe
 * NAME.in and answers each with its PID on NAME.out. Between commands no counter moves, and on
 * SIGTERM the compiler's runtime writes exactly those counts.
 *
 *   work N     call handle() N times; it calls add(), twice() and the library through a pointer
 *   threads N  the same in each of four threads, one after another
 *   spin N     N million rounds in busy()
 *   rare N     N million rounds in untrained()
 *   fork       a child that listens under the name "child"
 *   exec       start again in the same process
 *   plant      overwrite the counter of victim() with an impossible value
 *   carry N    put that counter N below 2^32, and call victim() 2N times in the background
 *   crash      abort
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define UNCOUNTED __attribute__((noinline, no_profile_instrument_function))
#define COUNTED __attribute__((noinline))
#define VICTIM_CALLS 77777

int library_step(int value);
int twice(int value);
void handle(int request);
void victim(void);
void busy(long rounds);
void untrained(long rounds);

static const char *name;
static volatile long sink;
static int (*volatile step)(int);
char from[64], to[64];

COUNTED static int add(int value)
{
	return value + 1;
}

COUNTED int twice(int value)
{
	return value * 2;
}

COUNTED void handle(int request)
{
	step = request % 10 == 0 ? library_step : request % 10 < 4 ? twice : add;
	sink += step(request);
	memcpy(to, from, (size_t)(request % 4 * 8));
	if (request % 2 && request % 3)
		sink++;
}

COUNTED void victim(void)
{
	sink++;
}

COUNTED void busy(long rounds)
{
	while (rounds--)
		sink += rounds;
}

COUNTED void untrained(long rounds)
{
	while (rounds--)
		sink ^= rounds;
}

COUNTED static void *work(void *requests)
{
	for (int request = 0; request < (intptr_t)requests; request++)
		handle(request);
	return NULL;
}

/* No compiler names a counter for us, so it is found by its value. */
UNCOUNTED static volatile uint64_t *counter_of_victim(void)
{
	extern char __data_start[], _end[];

	for (int i = 0; i < VICTIM_CALLS; i++)
		victim();
	for (uintptr_t at = ((uintptr_t)__data_start + 7) / 8 * 8; at < (uintptr_t)_end; at += 8)
		if (*(volatile uint64_t *)at == VICTIM_CALLS && at != (uintptr_t)&sink)
			return (volatile uint64_t *)at;
	abort();
}

UNCOUNTED static void *cross(void *calls)
{
	for (intptr_t i = 0; i < 2 * (intptr_t)calls; i++) {
		victim();
		usleep(1000);
	}
	return NULL;
}

UNCOUNTED static void leave(int signal_number)
{
	(void)signal_number;
	exit(0); /* NOLINT(bugprone-signal-handler): the program is idle */
}

UNCOUNTED static void answer_and_wait(char command[32], intptr_t *number)
{
	char path[256], line[64] = "";

	snprintf(path, sizeof(path), "%s.in", name);

	int in = open(path, O_RDWR | O_CLOEXEC);

	snprintf(path, sizeof(path), "%s.out", name);

	int out = open(path, O_WRONLY | O_CLOEXEC);

	dprintf(out, "%d\n", (int)getpid());
	close(out);
	if (read(in, line, sizeof(line) - 1) <= 0)
		_exit(1);
	close(in);
	snprintf(command, 32, "%.*s", (int)strcspn(line, " \n"), line);
	*number = strtol(line + strlen(command), NULL, 10);
}

UNCOUNTED static void obey(const char *command, intptr_t number, char **argv)
{
	pthread_t thread;

	if (!strcmp(command, "work"))
		work((void *)number);
	for (int i = 0; i < 4 && !strcmp(command, "threads"); i++)
		if (!pthread_create(&thread, NULL, work, (void *)number))
			pthread_join(thread, NULL);
	for (intptr_t i = 0; i < number && !strcmp(command, "spin"); i++)
		busy(1000000);
	for (intptr_t i = 0; i < number && !strcmp(command, "rare"); i++)
		untrained(1000000);
	if (!strcmp(command, "fork") && fork() == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		name = "child";
	}
	if (!strcmp(command, "exec"))
		execv(argv[0], argv);
	if (!strcmp(command, "plant"))
		*counter_of_victim() = UINT64_C(0xfedcba9876543210);
	if (!strcmp(command, "carry")) {
		*counter_of_victim() = (UINT64_C(1) << 32) - (uint64_t)number;
		pthread_create(&thread, NULL, cross, (void *)number);
	}
	if (!strcmp(command, "crash"))
		abort();
}

UNCOUNTED int main(int argc, char **argv)
{
	char command[32];
	intptr_t number;

	name = argc > 1 ? argv[1] : "service";
	signal(SIGTERM, leave);
	for (;;) {
		answer_and_wait(command, &number);
		obey(command, number, argv);
	}
}

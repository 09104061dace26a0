/*
 * Threads that each wait in one way, for a time that they measure themselves. Each function prints
 * its name and the seconds for which it was off the CPU. With "deadlock", two threads never end.
 */
#define _GNU_SOURCE 1
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, noclone))
#define ROUNDS 8

static pthread_mutex_t model = PTHREAD_MUTEX_INITIALIZER, other = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t in_step;
static int channel[2], changes;
static const char *disk_file;
static char block[1 << 20] __attribute__((aligned(4096)));
static volatile int work; /* after a call, so that it is no tail call */

static double seconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double time_off_cpu(void)
{
	return seconds(CLOCK_MONOTONIC) - seconds(CLOCK_THREAD_CPUTIME_ID);
}

/* Not a function, so that the caller is the one that waits. */
#define TIMED(total, call)                 \
	do {                               \
		(total) -= time_off_cpu(); \
		call;                      \
		(total) += time_off_cpu(); \
	} while (0)

static KEPT void short_nap(void)
{
	usleep(1500);
	work++;
}

static KEPT void long_nap(void)
{
	usleep(4500);
	work++;
}

static void *napper(void *unused)
{
	double in_short = 0, in_long = 0;

	for (int i = 0; i < 20 * ROUNDS; i++) {
		TIMED(in_short, short_nap());
		TIMED(in_long, long_nap());
	}
	printf("short_nap %f\nlong_nap %f\n", in_short, in_long);
	return unused;
}

static KEPT void read_pipe(void)
{
	char byte;

	work += (int)read(channel[0], &byte, 1);
}

static KEPT void await_change(int wanted)
{
	pthread_mutex_lock(&other);
	while (changes < wanted)
		pthread_cond_wait(&changed, &other);
	pthread_mutex_unlock(&other);
	work++;
}

static void *consumer(void *unused)
{
	double in_pipe = 0, in_condition = 0;

	for (int i = 1; i <= ROUNDS; i++) {
		TIMED(in_pipe, read_pipe());
		TIMED(in_condition, await_change(i));
	}
	printf("read_pipe %f\nawait_change %f\n", in_pipe, in_condition);
	return unused;
}

static void *producer(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		usleep(80000);
		work += (int)write(channel[1], "", 1);
		usleep(40000);
		pthread_mutex_lock(&other);
		changes++;
		pthread_mutex_unlock(&other);
		pthread_cond_signal(&changed);
	}
	return unused;
}

static KEPT void wait_for_device(void)
{
	usleep(250000);
	work++;
}

static void *holder(void *unused)
{
	for (int i = 0; i < ROUNDS / 2; i++) {
		pthread_mutex_lock(&model);
		pthread_barrier_wait(&in_step);
		wait_for_device();
		pthread_mutex_unlock(&model);
		pthread_barrier_wait(&in_step);
	}
	return unused;
}

static KEPT void read_model(void)
{
	pthread_mutex_lock(&model);
	pthread_mutex_unlock(&model);
	work++;
}

static void *reader(void *unused)
{
	double in_mutex = 0;

	for (int i = 0; i < ROUNDS / 2; i++) {
		pthread_barrier_wait(&in_step);
		TIMED(in_mutex, read_model());
		pthread_barrier_wait(&in_step);
	}
	printf("read_model %f\n", in_mutex);
	return unused;
}

static KEPT void save_to_disk(int fd)
{
	work += (int)pwrite(fd, block, sizeof(block), 0);
	work += fsync(fd);
}

static void *saver(void *unused)
{
	int fd = open(disk_file, O_WRONLY | O_CREAT, 0600);

	/* Where it can, so that a write is a few long waits and not one for each page. */
	fcntl(fd, F_SETFL, O_DIRECT);
	/* Waking a card is one odd wait, and a recorder that only looks now and then may miss it.
	 */
	work += (int)pwrite(fd, block, 4096, 0);

	double in_disk = 0;

	/* Long beside the few waits that pass before such a recorder has seen one. */
	for (double end = seconds(CLOCK_MONOTONIC) + 0.5; seconds(CLOCK_MONOTONIC) < end;)
		TIMED(in_disk, save_to_disk(fd));
	printf("save_to_disk %f\n", in_disk);
	return unused;
}

static KEPT void compete(void)
{
	while (seconds(CLOCK_THREAD_CPUTIME_ID) < 0.2)
		for (int i = 0; i < 100000; i++)
			work++;
}

/* Two of these share one core. */
static void *rival(void *cpu)
{
	double preempted = 0;

	sched_setaffinity(0, sizeof(cpu_set_t), cpu);
	TIMED(preempted, compete());
	printf("compete %f\n", preempted);
	return NULL;
}

static KEPT void *sleeper(void *unused)
{
	pause();
	return unused;
}

static KEPT void take_both(pthread_mutex_t *first, pthread_mutex_t *second)
{
	pthread_mutex_lock(first);
	pthread_barrier_wait(&in_step);
	pthread_mutex_lock(second);
	work++;
}

static void *left(void *unused)
{
	take_both(&model, &other);
	return unused;
}

static void *right(void *unused)
{
	take_both(&other, &model);
	return unused;
}

static pthread_t start(const char *name, void *(*run)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, argument))
		abort();
	pthread_setname_np(thread, name);
	return thread;
}

/* waiters deadlock | waiters FILE [IDLE_THREADS] */
int main(int argc, char **argv)
{
	cpu_set_t one_core;

	pthread_barrier_init(&in_step, NULL, 2);
	if (argc < 2 || pipe(channel) < 0)
		return 2;
	if (!strcmp(argv[1], "deadlock")) {
		start("left", left, NULL);
		return pthread_join(start("right", right, NULL), NULL);
	}
	disk_file = argv[1];
	for (int i = argc > 2 ? atoi(argv[2]) : 0; i > 0; i--)
		start("sleeper", sleeper, NULL);
	CPU_ZERO(&one_core);
	CPU_SET(sched_getcpu(), &one_core);

	pthread_t waiting[] = {
		start("napper", napper, NULL),	   start("consumer", consumer, NULL),
		start("producer", producer, NULL), start("holder", holder, NULL),
		start("reader", reader, NULL),	   start("saver", saver, NULL)
	};

	for (size_t i = 0; i < sizeof(waiting) / sizeof(*waiting); i++)
		pthread_join(waiting[i], NULL);

	pthread_t first = start("rival", rival, &one_core),
		  second = start("rival", rival, &one_core);

	pthread_join(first, NULL);
	return pthread_join(second, NULL);
}

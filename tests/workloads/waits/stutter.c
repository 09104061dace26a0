/* stutter [SECONDS]: a display at 60 Hz. Every 3 s the logger keeps the model locked for 400 ms. */
#define _GNU_SOURCE 1
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, noclone))

static pthread_mutex_t model = PTHREAD_MUTEX_INITIALIZER;
static volatile int work; /* after a call, so that it is no tail call */

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static KEPT void wait_for_eeprom(void)
{
	usleep(400000);
	work++;
}

static void *logger(void *unused)
{
	pthread_setname_np(pthread_self(), "logger");
	while (!sleep(3)) {
		pthread_mutex_lock(&model);
		wait_for_eeprom();
		pthread_mutex_unlock(&model);
	}
	return unused;
}

static KEPT void read_model(void)
{
	pthread_mutex_lock(&model);
	work++;
	pthread_mutex_unlock(&model);
}

static KEPT void render(void)
{
	for (int i = 0; i < 30000; i++)
		work++;
}

static KEPT void wait_vsync(void)
{
	usleep(16000);
	work++;
}

int main(int argc, char **argv)
{
	double end = now() + (argc > 1 ? strtod(argv[1], NULL) : 10);
	pthread_t thread;

	if (pthread_create(&thread, NULL, logger, NULL))
		return 1;
	while (now() < end) {
		double start = now();

		read_model();
		if (now() - start > 0.1)
			printf("stuttered for %.3f s\n", now() - start);
		render();
		wait_vsync();
	}
	return 0;
}

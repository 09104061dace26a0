/* At SIGUSR1, 200 threads start and work in burst_work. Then it becomes the program in argv. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "workload.h"

enum {
	THREADS = 200
};

NOINLINE void *burst_work(void *unused)
{
	BURN(2000000);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];
	sigset_t go;
	int signal;

	sigemptyset(&go);
	sigaddset(&go, SIGUSR1);
	sigprocmask(SIG_BLOCK, &go, NULL);
	puts("waiting");
	fflush(stdout);
	sigwait(&go, &signal);
	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, burst_work, NULL))
			return 1;
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	puts("burst over");
	fflush(stdout);
	/* A new program, whose mappings the recorder has no room to be told of. */
	return argc > 1 ? execv(argv[1], argv + 1) : 0;
}

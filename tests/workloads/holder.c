/* holder MEBIBYTES: fills that much memory and sleeps. Each SIGUSR1 adds as much again. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static void *volatile kept;

int main(int argc, char **argv)
{
	size_t size = argc > 1 ? strtoul(argv[1], NULL, 10) << 20 : 1;
	sigset_t more;
	int received;

	sigemptyset(&more);
	sigaddset(&more, SIGUSR1);
	sigprocmask(SIG_BLOCK, &more, NULL);
	do {
		kept = malloc(size);
		memset(kept, 1, size);
	} while (sigwait(&more, &received) == 0);
	return 1;
}

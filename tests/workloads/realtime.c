/* realtime PRIORITY COMMAND...: runs it under SCHED_FIFO. The board's BusyBox has no chrt. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct sched_param parameters = { argc > 2 ? (int)strtol(argv[1], NULL, 10) : 0 };

	if (argc > 2 && sched_setscheduler(0, SCHED_FIFO, &parameters) == 0)
		execvp(argv[2], argv + 2);
	perror("realtime");
	return EXIT_FAILURE;
}

/*
 * Waits for the file argv[2], then forks two workers without exec. One runs in file_work; the
 * other runs a copy of a loop in anonymous memory.
 */
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "countdown.h"
#include "workload.h"

NOINLINE void file_work(void)
{
	BURN(100000);
}

static void run_worker(void (*anonymous_work)(unsigned), double end)
{
	while (now() < end) {
		if (anonymous_work)
			anonymous_work(1000000);
		else
			file_work();
	}
	_exit(0);
}

int main(int argc, char **argv)
{
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (argc < 3 || code == MAP_FAILED)
		return 1;
	memcpy(code, countdown, sizeof(countdown));
	__builtin___clear_cache(code, code + sizeof(countdown));
	while (access(argv[2], F_OK))
		usleep(10000);
	if (!fork())
		run_worker(NULL, deadline(argc, argv));
	if (!fork())
		run_worker((void (*)(unsigned))((uintptr_t)code | ENTRY_BIT), deadline(argc, argv));
	while (wait(NULL) > 0)
		;
	return 0;
}

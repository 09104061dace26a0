/* toucher PAGES: once its input has ended, a second thread makes that many page faults. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void *touch(void *count)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE), size = strtoul(count, NULL, 10) * page;
	char *memory =
		mmap(NULL, size + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		abort();
	madvise(memory, size, MADV_NOHUGEPAGE);
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		;
	for (size_t at = 0; at < size; at += page)
		memory[at] = 1;
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	return argc != 2 || pthread_create(&thread, NULL, touch, argv[1]) ||
	       pthread_join(thread, NULL);
}

/* leak SECONDS: loses 40 KiB a second, and now and then holds a large buffer for a moment. */
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *volatile kept;

static void fill(size_t size)
{
	kept = malloc(size);
	memset(kept, 1, size);
}

int main(int argc, char **argv)
{
	long turns = argc > 1 ? 5 * strtol(argv[1], NULL, 10) : 300;

	/* So that the large buffer goes back to the kernel. */
	mallopt(M_MMAP_THRESHOLD, 128 << 10);
	for (long turn = 0; turn < turns; turn++) {
		fill(8 << 10);
		if (turn % 5 == 0) {
			fill(1 << 20);
			free(kept);
		}
		usleep(200000);
	}
	return 0;
}

/* Gives a fuzz target each file named on the command line, without libFuzzer. */
#include "fuzz.h"

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		CLEANUP(buffer_free) struct buffer contents = { 0 };

		if (!file_read(&contents, "%s", argv[i])) {
			perror(argv[i]);
			return EXIT_FAILURE;
		}

		/* Of the exact size, so that the sanitizer sees a read past its end. */
		CLEANUP(freep) uint8_t *input = malloc(contents.count);

		if (!input)
			return EXIT_FAILURE;
		if (contents.count)
			memcpy(input, contents.items, contents.count);
		LLVMFuzzerTestOneInput(input, contents.count);
	}
	return EXIT_SUCCESS;
}

/* Packs and unpacks a file in memory with libbz2. Usage: bzip2_rounds FILE ROUNDS */
#include <bzlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SIZE (4 << 20)

int main(int argc, char **argv)
{
	static char plain[MAX_SIZE], packed[2 * MAX_SIZE], unpacked[MAX_SIZE];
	FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;

	if (!file)
		return 2;

	unsigned size = (unsigned)fread(plain, 1, MAX_SIZE, file), packed_size = 0;

	fclose(file);
	for (int rounds = atoi(argv[2]); rounds > 0; rounds--) {
		unsigned unpacked_size = sizeof(unpacked);

		packed_size = sizeof(packed);
		if (BZ2_bzBuffToBuffCompress(packed, &packed_size, plain, size, 9, 0, 0) ||
		    BZ2_bzBuffToBuffDecompress(unpacked, &unpacked_size, packed, packed_size, 0,
					       0) ||
		    unpacked_size != size || memcmp(plain, unpacked, size) != 0)
			return 1;
	}
	printf("%u %u\n", size, packed_size);
	return 0;
}

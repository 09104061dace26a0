/* For the drivers of the benchmark's libraries. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define MAX_FILE_SIZE (4 << 20)

/* The bytes last until the next call. */
static inline char *read_file(const char *path, size_t *size)
{
	static char bytes[MAX_FILE_SIZE];
	FILE *file = fopen(path, "rb");

	if (!file)
		exit(2);
	*size = fread(bytes, 1, sizeof(bytes) - 1, file);
	bytes[*size] = 0;
	fclose(file);
	return bytes;
}

#include "vitals/memory.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

static bool find_size(const char *text, const char *key, uint64_t *bytes)
{
	const char *line = strstr(text, key);

	if (line)
		*bytes = strtoull(line + strlen(key), NULL, 10) << 10;
	return line;
}

bool memory_state_read(const char *root, struct memory_state *state)
{
	char path[PATH_MAX];
	/* The two are among the first three lines. */
	char text[128] = "";

	snprintf(path, sizeof(path), "%s/proc/meminfo", root);

	CLEANUP(closep) int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 &&
	       find_size(text, "MemTotal:", &state->total) &&
	       find_size(text, "MemAvailable:", &state->available);
}

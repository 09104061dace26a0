/* The text of /proc/PID/maps. */
#pragma once

#include "perf/records.h"

struct maps_entry {
	uint64_t start, end, offset;
	struct file_key key;
	bool is_writable, is_executable, is_shared;
	char *path; /* in the text; empty for anonymous memory */
};

/* Takes the next line off `text`, which it cuts up. */
bool maps_next(char **text, struct maps_entry *entry);
/* How the kernel names the file that this process has mapped at that address. */
bool maps_find_own(const void *address, struct file_key *key);
/* The length of a mapping's path without the mark that the kernel puts after a deleted file. */
size_t maps_path_length(const char *path);

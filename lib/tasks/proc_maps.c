#include "tasks/proc_maps.h"

#include <sys/sysmacros.h>

#include "base/file.h"
#include "base/text.h"

#define DELETED_MARK " (deleted)"
/* A newline is the only byte that the kernel escapes. */
#define ESCAPED_NEWLINE "\\012"

static void restore_newlines(char *path)
{
	size_t length = strlen(ESCAPED_NEWLINE);

	while ((path = strstr(path, ESCAPED_NEWLINE))) {
		*path = '\n';
		memmove(path + 1, path + length, strlen(path + length) + 1);
	}
}

/* Reads a number, and steps over the character after it. */
static uint64_t take_number(char **text, int base)
{
	uint64_t number = strtoull(*text, text, base);

	if (**text)
		++*text;
	return number;
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH" */
static bool parse_line(char *line, struct maps_entry *entry)
{
	*entry = (struct maps_entry){ 0 };
	entry->start = take_number(&line, 16);
	entry->end = take_number(&line, 16);
	if (strnlen(line, 5) < 5 || entry->end <= entry->start)
		return false;
	entry->is_writable = line[1] == 'w';
	entry->is_executable = line[2] == 'x';
	entry->is_shared = line[3] == 's';
	line += 5;
	entry->offset = take_number(&line, 16);

	unsigned major = (unsigned)take_number(&line, 16);
	unsigned minor = (unsigned)take_number(&line, 16);

	entry->key.device = makedev(major, minor);
	entry->key.inode = take_number(&line, 10);
	entry->path = line + strspn(line, " ");
	restore_newlines(entry->path);
	return true;
}

bool maps_next(char **text, struct maps_entry *entry)
{
	/* What follows the last newline was cut short. */
	for (char *line; (line = strsep(text, "\n")) && *text;)
		if (parse_line(line, entry))
			return true;
	return false;
}

bool maps_find_own(const void *address, struct file_key *key)
{
	CLEANUP(buffer_free) struct buffer maps = { 0 };
	struct maps_entry entry;

	if (!file_read(&maps, "/proc/self/maps") || !*buffer_text(&maps))
		return false;
	for (char *rest = (char *)maps.items; maps_next(&rest, &entry);) {
		if (entry.start <= (uintptr_t)address && (uintptr_t)address < entry.end) {
			*key = entry.key;
			return true;
		}
	}
	return false;
}

size_t maps_path_length(const char *path)
{
	return strlen(path) - (text_ends_with(path, DELETED_MARK) ? strlen(DELETED_MARK) : 0);
}

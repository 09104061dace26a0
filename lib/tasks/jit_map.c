#include "tasks/jit_map.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"

/* The file is any user's: these bound the memory, and the time taken from sampling. */
#define MAX_SYMBOLS 65536
#define MAX_LINE 512
#define MAX_LINES_AT_ONCE 20000

void jit_map_free(struct jit_map *map)
{
	fclosep(&map->file);
	vec_for_each(symbol, &map->symbols)
		free(symbol->name);
	vec_free(&map->symbols);
	*map = (struct jit_map){ 0 };
}

/* New code takes the place of all that it overlaps. */
static void insert(struct jit_map *map, uint64_t start, uint64_t end, const char *name)
{
	if (!vec_reserve(&map->symbols, map->symbols.count + 1))
		return;

	struct jit_symbol *all = map->symbols.items,
			  *last = vec_floor(&map->symbols, start, end - 1);
	size_t after = last ? (size_t)(last - all) + 1 : 0, first = after;

	while (first && all[first - 1].end > start)
		first--;

	char *copy = first < after || map->symbols.count < MAX_SYMBOLS ? strdup(name) : NULL;

	if (!copy)
		return;
	for (size_t i = first; i < after; i++)
		free(all[i].name);
	memmove(all + first + 1, all + after, (map->symbols.count - after) * sizeof(*all));
	map->symbols.count = map->symbols.count + 1 - (after - first);
	all[first] = (struct jit_symbol){ start, end, copy };
}

static void add_line(struct jit_map *map, char *line)
{
	char *size_text, *name;
	uint64_t start = strtoull(line, &size_text, 16), size = strtoull(size_text, &name, 16);

	if (start + size > start && isblank((unsigned char)*name))
		insert(map, start, start + size, text_trim(name));
}

/* Cuts a long line short. False, and back at the line's start, if its writer has not ended it. */
static bool read_line(FILE *file, char line[MAX_LINE])
{
	off_t start = ftello(file);
	size_t length = 0;
	int byte;

	for (size_t seen = 0;
	     (byte = getc_unlocked(file)) != EOF && byte != '\n' && seen < 64 * MAX_LINE; seen++)
		if (length < MAX_LINE - 1)
			line[length++] = (char)byte;
	line[length] = 0;
	if (byte == EOF)
		fseeko(file, start, SEEK_SET);
	return byte == '\n';
}

/* Some runtimes write the whole map anew instead of appending to it. */
static bool is_rewritten(FILE *file)
{
	struct stat status;

	return fstat(fileno(file), &status) == 0 &&
	       (!status.st_nlink || status.st_size < ftello(file));
}

void jit_map_update(struct jit_map *map, const struct proc_opener *opener, uint32_t pid,
		    int64_t now)
{
	char line[MAX_LINE];

	if (map->read_at == now)
		return;
	map->read_at = now;
	if (!map->file) {
		CLEANUP(closep)
		int fd = proc_opener_open(opener,
					  (struct proc_file){ .kind = PROC_JIT_MAP, .pid = pid });

		map->file = fd < 0 ? NULL : fdopen(fd, "r");
		if (!map->file)
			return;
		take_fd(&fd);
	}
	for (int lines = 0; lines < MAX_LINES_AT_ONCE && read_line(map->file, line); lines++)
		add_line(map, line);
	if (is_rewritten(map->file)) {
		fclosep(&map->file);
		map->file = NULL;
	}
}

const struct jit_symbol *jit_map_find(const struct jit_map *map, uint64_t address)
{
	const struct jit_symbol *symbol = vec_floor(&map->symbols, start, address);

	return symbol && address < symbol->end ? symbol : NULL;
}

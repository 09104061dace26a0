#include "tasks/jit_map.h"

#include <ctype.h>
#include <search.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/text.h"

#define MAX_LINE 512
#define TAIL_SIZE 64
#define CHUNK_SIZE (32 << 10)
/* A node of the tree, and the allocator's own. */
#define SYMBOL_OVERHEAD (6 * sizeof(void *))
/* A file's times are as coarse as the tick, or as FAT's two seconds. */
#define FINE_TIME_SLACK (50 * MILLISECOND)
#define COARSE_TIME_SLACK (2 * SECOND)

struct map_reading {
	struct jit_map *map;
	const struct jit_source *source;
	struct open_file opened;
	char *chunk;
};

/* Ranges that overlap count as equal. */
static int compare_ranges(const void *left, const void *right)
{
	const struct jit_symbol *a = left, *b = right;

	return (a->start >= b->end) - (a->end <= b->start);
}

static struct jit_symbol *find_overlap(const struct jit_map *map, uint64_t start, uint64_t end)
{
	struct jit_symbol range = { start, end };
	struct jit_symbol *const *found = tfind(&range, &map->symbols, compare_ranges);

	return found ? *found : NULL;
}

static int64_t cost_of(const char *name)
{
	return (int64_t)(sizeof(struct jit_symbol) + SYMBOL_OVERHEAD + strlen(name));
}

void jit_map_free(struct jit_map *map)
{
	tdestroy(map->symbols, free);
	charge_close(&map->charge);
	*map = (struct jit_map){ 0 };
}

/* New code takes the place of all that it overlaps, even if there is no room for its own name. */
static void insert(struct jit_map *map, uint64_t start, uint64_t end, const char *name)
{
	for (struct jit_symbol *old; (old = find_overlap(map, start, end));) {
		charge_add(&map->charge, USE_JIT_NAMES, -cost_of(old->name));
		tdelete(old, &map->symbols, compare_ranges);
		free(old);
	}
	if (!charge_add(&map->charge, USE_JIT_NAMES, cost_of(name)))
		return;

	struct jit_symbol *symbol = malloc(sizeof(*symbol) + strlen(name) + 1);

	if (symbol) {
		*symbol = (struct jit_symbol){ start, end };
		memcpy(symbol->name, name, strlen(name) + 1);
	}
	if (!symbol || !tsearch(symbol, &map->symbols, compare_ranges)) {
		charge_add(&map->charge, USE_JIT_NAMES, -cost_of(name));
		free(symbol);
	}
}

/* "START SIZE NAME". A long name is cut short. */
static void add_line(struct jit_map *map, const char *text, size_t length)
{
	char line[MAX_LINE], *size_text, *name;

	length = MIN(length, sizeof(line) - 1);
	memcpy(line, text, length);
	line[length] = 0;

	uint64_t start = strtoull(line, &size_text, 16);
	uint64_t size = strtoull(size_text, &name, 16);

	if (start + size > start && isblank((unsigned char)*name))
		insert(map, start, start + size, text_trim(name));
}

/* Returns how many bytes it took. A line that its writer has not ended is left for later. */
static size_t add_lines(struct jit_map *map, const char *text, size_t size)
{
	size_t taken = 0;

	while (taken < size) {
		const char *line = text + taken, *newline = memchr(line, '\n', size - taken);
		size_t length = newline ? (size_t)(newline - line) : size - taken;

		if (!newline && length < MAX_LINE)
			break;
		if (!map->is_in_long_line)
			add_line(map, line, length);
		map->is_in_long_line = !newline;
		taken += length + !!newline;
	}
	return taken;
}

static size_t tail_size(const struct jit_map *map)
{
	return (size_t)MIN(map->offset, TAIL_SIZE);
}

/* Reads the tail of what is known and what follows it. */
static ssize_t read_chunk(const struct map_reading *reading)
{
	const struct file_access *access = reading->source->access;
	uint64_t start = reading->map->offset - tail_size(reading->map);
	uint64_t size = reading->opened.facts.size;

	return access->read(access->context, &reading->opened, start, reading->chunk,
			    (size_t)MIN(size - MIN(start, size), CHUNK_SIZE));
}

/* `end` is the place in the chunk up to which the file has been taken. */
static void note_tail(const struct map_reading *reading, size_t end)
{
	size_t size = tail_size(reading->map);

	reading->map->tail_digest = digest_bytes(DIGEST_START, reading->chunk + end - size, size);
}

static bool is_stale(const struct map_reading *reading)
{
	int64_t modified = reading->opened.facts.modified;

	return modified + (modified % SECOND ? FINE_TIME_SLACK : COARSE_TIME_SLACK) <
	       reading->source->born_at;
}

/* The new process may append to the old one's map, so only what is there now is passed over. */
static void pass_over(const struct map_reading *reading)
{
	struct jit_map *map = reading->map;

	map->offset = reading->opened.facts.size;
	if (read_chunk(reading) == (ssize_t)tail_size(map))
		note_tail(reading, tail_size(map));
	else
		map->offset = 0;
}

/* False when there is no more to read. */
static bool take_chunk(const struct map_reading *reading)
{
	struct jit_map *map = reading->map;
	size_t known = tail_size(map);
	ssize_t got = read_chunk(reading);

	if (got < 0)
		return false;
	/* Some runtimes write the whole map anew instead of appending to it. */
	if (known && ((size_t)got < known ||
		      digest_bytes(DIGEST_START, reading->chunk, known) != map->tail_digest)) {
		map->offset = 0;
		map->is_in_long_line = false;
		return true;
	}

	size_t taken = add_lines(map, reading->chunk + known, (size_t)got - known);

	map->offset += taken;
	note_tail(reading, known + taken);
	map->is_behind = got == CHUNK_SIZE;
	return map->is_behind;
}

static void take_chunks(const struct map_reading *reading)
{
	const struct jit_source *source = reading->source;
	int64_t start = clock_ns(CLOCK_MONOTONIC);

	while (share_has_time(source->payer) && take_chunk(reading)) {
		share_settle(source->payer);
		if (source->patience && clock_ns(CLOCK_MONOTONIC) - start > source->patience)
			return;
	}
}

void jit_map_update(struct jit_map *map, const struct jit_source *source)
{
	const struct file_access *access = source->access;
	struct map_reading reading = { .map = map, .source = source };

	if (!access->open(access->context, &source->file, &reading.opened, NULL)) {
		map->is_behind |= errno == ETIMEDOUT && map->symbols;
		return;
	}
	if (!map->charge.share)
		charge_open(&map->charge, source->payer);
	reading.chunk = malloc(CHUNK_SIZE);
	map->is_behind = reading.opened.facts.size != map->offset;
	if (reading.chunk && !map->offset && is_stale(&reading)) {
		pass_over(&reading);
		map->is_behind = false;
	} else if (reading.chunk) {
		take_chunks(&reading);
	}
	free(reading.chunk);
	access->close(access->context, &reading.opened);
}

const struct jit_symbol *jit_map_find(const struct jit_map *map, uint64_t address)
{
	return map->is_behind || address == UINT64_MAX ? NULL
						       : find_overlap(map, address, address + 1);
}

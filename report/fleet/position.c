/* The file is text: a heading, then "START END ROWS BOOT/BOARD" lines, with ROWS 0 for "all". */
#include "fleet/position.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/file.h>

#include "base/file.h"
#include "base/reader.h"
#include "base/text.h"

#define HEADING "carom push position 1"

void position_free(struct position *position)
{
	free(position->path);
	fclosep(&position->lock);
	intern_free(&position->sources);
	vec_free(&position->ranges);
}

static struct sent_range range_of(struct position *position, const struct span *span)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };
	struct reader boot = reader_of(span->boot_id, sizeof(span->boot_id));
	uint64_t high = be64toh(reader_u64(&boot)), low = be64toh(reader_u64(&boot));
	char source[40 + 4 * SPAN_NAME_SIZE];

	snprintf(source, sizeof(source), "%016" PRIx64 "%016" PRIx64 "/%s", high, low,
		 text_printable(&scratch, span->board, " "));
	position->failed |= scratch.failed;
	return (struct sent_range){ intern_add_string(&position->sources, source), span->start,
				    span->end };
}

/* The index of the first range that is not wholly before `range`. */
static size_t find(const struct position *position, const struct sent_range *range)
{
	size_t low = 0, high = position->ranges.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct sent_range *known = &position->ranges.items[middle];

		if (known->source == range->source ? known->end < range->start
						   : known->source < range->source)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool touches(const struct position *position, size_t index, const struct sent_range *range)
{
	return index < position->ranges.count &&
	       position->ranges.items[index].source == range->source &&
	       position->ranges.items[index].start <= range->end;
}

static void add_range(struct position *position, struct sent_range range)
{
	size_t first = find(position, &range), last = first;

	if (!vec_reserve(&position->ranges, position->ranges.count + 1)) {
		position->failed = true;
		return;
	}

	struct sent_range *ranges = position->ranges.items;

	for (; touches(position, last, &range); last++) {
		range.start = MIN(range.start, ranges[last].start);
		range.end = MAX(range.end, ranges[last].end);
	}
	memmove(ranges + first + 1, ranges + last,
		(position->ranges.count - last) * sizeof(*ranges));
	ranges[first] = range;
	position->ranges.count = position->ranges.count - (last - first) + 1;
}

int64_t position_covered(struct position *position, const struct span *span)
{
	struct sent_range range = range_of(position, span);
	int64_t covered = 0;

	for (size_t i = find(position, &range); touches(position, i, &range); i++)
		covered += MIN(range.end, position->ranges.items[i].end) -
			   MAX(range.start, position->ranges.items[i].start);
	return covered;
}

uint32_t position_rows_sent(struct position *position, const struct span *span)
{
	struct sent_range range = range_of(position, span), *partial = &position->partial;

	return range.source == partial->source && range.start == partial->start &&
			       range.end == partial->end
		       ? position->partial_rows
		       : 0;
}

void position_set_rows_sent(struct position *position, const struct span *span, uint32_t rows)
{
	position->partial = range_of(position, span);
	position->partial_rows = rows;
	position->is_changed = true;
}

void position_add(struct position *position, const struct span *span)
{
	if (position_rows_sent(position, span))
		position->partial_rows = 0;
	add_range(position, range_of(position, span));
	position->is_changed = true;
}

static bool parse_line(struct position *position, char *line)
{
	int64_t numbers[3];

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		char *end;

		numbers[i] = strtoll(line, &end, 10);
		if (end == line || *end != ' ' || numbers[i] < 0)
			return false;
		line = end + 1;
	}

	struct sent_range range = { intern_add_string(&position->sources, line), numbers[0],
				    numbers[1] };

	if (range.start > range.end || numbers[2] > UINT32_MAX || !strchr(line, '/'))
		return false;
	if (numbers[2]) {
		position->partial = range;
		position->partial_rows = (uint32_t)numbers[2];
	} else {
		add_range(position, range);
	}
	return true;
}

static bool parse(struct position *position, struct buffer *text)
{
	char *rest = *buffer_text(text) ? (char *)text->items : NULL;
	bool ok = rest && !strcmp(text_trim(strsep(&rest, "\n")), HEADING);

	while (ok && rest) {
		char *line = text_trim(strsep(&rest, "\n"));

		ok = !*line || parse_line(position, line);
	}
	return ok;
}

bool position_open(struct position *position, const char *path, struct error *error)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	char lock_path[PATH_MAX];

	position->path = strdup(path);
	if (!position->path)
		return fail_memory(error);
	/* The file itself is replaced at each save, so it cannot hold the lock. */
	snprintf(lock_path, sizeof(lock_path), "%s.lock", path);
	position->lock = fopen(lock_path, "ae");
	if (!position->lock)
		return fail(error,
			    "cannot keep the position in %s: %s; name a file with --position", path,
			    strerror(errno));
	if (flock(fileno(position->lock), LOCK_EX | LOCK_NB) < 0)
		return fail(error, "another push is using the position %s; wait until it ends",
			    path);
	if (!file_read(&text, "%s", path))
		return errno == ENOENT || fail_errno(error, "cannot read %s", path);
	return parse(position, &text) ||
	       fail(error,
		    "%s is damaged, or is not a position; name another with --position, and use --since to leave out what was sent",
		    path);
}

static void put_line(const struct position *position, const struct sent_range *range, uint32_t rows,
		     struct buffer *text)
{
	buffer_printf(text, "%" PRId64 " %" PRId64 " %" PRIu32 " %s\n", range->start, range->end,
		      rows, (const char *)intern_key(&position->sources, range->source));
}

bool position_save(struct position *position, struct error *error)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	if (position->failed || position->sources.failed)
		return fail_memory(error);
	if (!position->is_changed)
		return true;
	buffer_printf(&text, HEADING "\n");
	vec_for_each(range, &position->ranges)
		put_line(position, range, 0, &text);
	if (position->partial_rows)
		put_line(position, &position->partial, position->partial_rows, &text);
	position->is_changed = !file_replace(position->path, &text, error);
	return !position->is_changed;
}

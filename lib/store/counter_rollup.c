#include "store/counter_rollup.h"

#include "store/counter_record.h"

/* Bounds the daemon's memory, at about 6 MiB: a window with more is split. */
#define MAX_CELLS 250000

static void close_window(struct counter_rollup *rollup)
{
	CLEANUP(buffer_free) struct buffer body = { 0 };

	for (uint32_t id = 0; id < rollup->sums.count; id++) {
		struct counter_sum *sum = &rollup->sums.items[id];
		struct reader key = reader_of(intern_key(&rollup->keys, id),
					      intern_key_size(&rollup->keys, id));
		struct counter_entry entry = { .effect = ENTRY_MERGED, .gaps = sum->gaps };

		entry.account = reader_u64(&key);
		entry.unit = reader_string(&key);
		entry.process = reader_string(&key);
		counter_entry_encode(&entry, &sum->counts, &body);
		counts_free(&sum->counts);
	}
	if (rollup->sums.count)
		record_encode(rollup->codec, RECORD_COUNTS, &rollup->window, &body, rollup->out);
	rollup->sums.count = 0;
	intern_free(&rollup->keys);
	rollup->is_open = false;
}

static struct counter_sum *sum_for(struct counter_rollup *rollup, const struct counter_entry *entry)
{
	CLEANUP(buffer_free) struct buffer key = { 0 };

	buffer_integer(&key, entry->account, 8);
	buffer_string(&key, entry->unit);
	buffer_string(&key, entry->process);
	if (key.failed)
		return NULL;

	uint32_t id = intern_add(&rollup->keys, key.items, key.count);

	if (rollup->keys.failed ||
	    (id == rollup->sums.count && !vec_push(&rollup->sums, (struct counter_sum){ 0 })))
		return NULL;
	return &rollup->sums.items[id];
}

/* Never across a boot or a mark. */
static bool belongs_to_window(const struct counter_rollup *rollup, const struct span *next)
{
	const struct span *window = &rollup->window;
	size_t cells = 0;

	vec_for_each(sum, &rollup->sums)
		cells += sum->counts.cells.count;
	return cells <= MAX_CELLS && span_same_boot(window, next) &&
	       !strcmp(window->board, next->board) && !strcmp(window->phase, next->phase) &&
	       next->end >= window->end &&
	       (window->start + next->wall_offset) / rollup->width ==
		       (next->start + next->wall_offset) / rollup->width;
}

static void add_counts(struct counter_rollup *rollup, const struct span *span, struct reader body)
{
	struct counter_entry entry;

	if (rollup->is_open && !belongs_to_window(rollup, span))
		close_window(rollup);
	if (!rollup->is_open) {
		rollup->window = span_outline(span);
		rollup->is_open = true;
	}
	rollup->window.end = span->end;
	rollup->window.wall_offset = span->wall_offset;
	while (!rollup->out->failed && counter_entry_next(&body, &entry)) {
		struct counter_sum *sum = sum_for(rollup, &entry);

		rollup->out->failed |= !sum;
		if (sum && counter_entry_add(&entry, &sum->counts))
			sum->gaps += entry.gaps;
	}
}

static uint64_t place_of(const struct counter_rollup *rollup, const struct segment_cursor *cursor)
{
	return (uint64_t)(cursor->segment - rollup->segments) << 40 | cursor->offset;
}

/* A total's body starts with its account. */
static void list_totals(struct counter_rollup *rollup, const struct segment *segment)
{
	CLEANUP(segment_cursor_free)
	struct segment_cursor cursor = { .segment = segment, .codec = rollup->codec };
	CLEANUP(buffer_free) struct buffer body = { 0 };

	while (segment_next(&cursor)) {
		if (cursor.type != RECORD_COUNTER_TOTAL || !segment_read_body(&cursor, &body) ||
		    body.count < 8)
			continue;

		uint32_t id = intern_add(&rollup->accounts, body.items, 8);

		if (rollup->accounts.failed || !vec_reserve(&rollup->last_totals, (size_t)id + 1))
			rollup->out->failed = true;
		else
			rollup->last_totals.items[id] = place_of(rollup, &cursor);
	}
}

static bool is_last_total(struct counter_rollup *rollup, const struct segment_cursor *cursor,
			  const struct buffer *body)
{
	uint32_t id;

	for (size_t i = 0; !rollup->has_listed_totals && i < rollup->segment_count; i++)
		list_totals(rollup, &rollup->segments[i]);
	rollup->has_listed_totals = true;
	return rollup->out->failed || body->count < 8 ||
	       !intern_find(&rollup->accounts, body->items, 8, &id) ||
	       rollup->last_totals.items[id] <= place_of(rollup, cursor);
}

void counter_rollup_add(struct counter_rollup *rollup, struct segment_cursor *cursor)
{
	CLEANUP(buffer_free) struct buffer body = { 0 };

	if (!segment_read_body(cursor, &body)) {
		rollup->out->failed |= body.failed;
	} else if (cursor->type == RECORD_COUNTS && rollup->width) {
		add_counts(rollup, &cursor->span, reader_of(body.items, body.count));
	} else if (cursor->type == RECORD_COUNTS || is_last_total(rollup, cursor, &body)) {
		/* A total holds all that is before it, so nothing may move past it. */
		close_window(rollup);
		segment_copy_record(cursor, rollup->out);
	}
}

void counter_rollup_finish(struct counter_rollup *rollup)
{
	close_window(rollup);
	vec_free(&rollup->sums);
	intern_free(&rollup->accounts);
	vec_free(&rollup->last_totals);
}

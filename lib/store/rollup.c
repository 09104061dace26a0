#include "store/rollup.h"

#include "base/clock.h"
#include "store/counter_rollup.h"
#include "store/window.h"

/* With more marks than this in one slot, its phases share an interval. */
#define MAX_MARKS 8
#define MIN_STACKS 32
/* The intervals of a slot bring this many times the stacks that it keeps, and each at least so
 * many. */
#define OVERSAMPLING 8
#define MIN_STACKS_TAKEN 400
#define DAILY_LOAD_LENGTH (10 * MINUTE)

/*
 * The intervals in a row that start in one stretch of the wall clock. Boots and marks may part them
 * into several windows, which then share the slot's stacks, so that neither can make it larger.
 */
struct slot {
	size_t intervals, marks;
	int64_t recorded;
	bool has_joined_phases;
	bool is_finished; /* by an earlier roll-up */
};

struct rollup {
	const struct rollup_level *level;
	struct record_codec *codec;
	struct buffer *out;
	VEC(struct slot) slots;
	struct span last;		    /* of the survey */
	size_t slot_number, intervals_done; /* of that slot */
	struct window window;
	struct counter_rollup counters;
};

static bool starts_slot(const struct rollup *rollup, const struct span *next)
{
	int64_t width = rollup->level->width;

	return !rollup->slots.count || strcmp(rollup->last.board, next->board) != 0 ||
	       span_wall_start(&rollup->last) / width != span_wall_start(next) / width;
}

static bool survey_segment(struct rollup *rollup, const struct segment *segment)
{
	CLEANUP(segment_cursor_free)
	struct segment_cursor cursor = { .segment = segment, .codec = rollup->codec };
	const struct span *span = &cursor.span;
	bool is_of_level = rollup->level->number && segment->header.level == rollup->level->number;

	while (segment_next(&cursor)) {
		if (cursor.type != RECORD_INTERVAL)
			continue;
		if (starts_slot(rollup, span) &&
		    !vec_push(&rollup->slots, (struct slot){ .is_finished = true }))
			return false;

		struct slot *slot = &rollup->slots.items[rollup->slots.count - 1];
		/* The header that told its level may be damaged. */
		bool is_coarser = span->end - span->start > 2 * rollup->level->width &&
				  rollup->level->max_stacks;

		slot->marks += slot->intervals && strcmp(rollup->last.phase, span->phase) != 0;
		slot->intervals++;
		slot->recorded =
			MIN(slot->recorded + (span->end - span->start), rollup->level->width);
		slot->has_joined_phases |= span->phases.count > 0;
		slot->is_finished &= (is_of_level || is_coarser) && !cursor.link;
		rollup->last = span_outline(span);
	}
	return !cursor.bytes.failed;
}

/* The part of `stacks` that falls to that much of the current slot's time. */
static size_t share_of(const struct rollup *rollup, size_t stacks, int64_t time)
{
	int64_t whole = MAX(rollup->slots.items[rollup->slot_number].recorded, 1);

	return (size_t)((double)stacks * (double)MIN(time, whole) / (double)whole);
}

static bool close_window(struct rollup *rollup)
{
	struct window *window = &rollup->window;
	size_t max_stacks = rollup->level->max_stacks;

	if (!window->is_open)
		return true;
	if (!window_thin(window, MAX(share_of(rollup, max_stacks, window->recorded),
				     MIN(max_stacks, MIN_STACKS))))
		return false;
	if (rollup->level->width >= DAY) {
		span_join_like_loads(&window->span, DAILY_LOAD_LENGTH);
		span_share_vitals(&window->span, DAILY_LOAD_LENGTH);
	}
	record_encode_interval(rollup->codec, &window->span, window->profile, rollup->out);
	window_free(window);
	return true;
}

/* A step of the clock parts windows, so that a wrong date stays with the time that had it. */
static bool belongs_to_window(const struct window *window, const struct span *next)
{
	const struct span *span = &window->span;

	return span_same_boot(span, next) && span->recording == next->recording &&
	       !strcmp(span->firmware, next->firmware) && next->start >= span->end &&
	       span_same_clock(span->wall_offset, next->wall_offset) &&
	       (window->joins_phases || !strcmp(span->phase, next->phase));
}

static bool add_to_window(struct rollup *rollup, struct segment_cursor *cursor,
			  const struct slot *slot)
{
	CLEANUP(profile_freep) struct profile *profile = NULL;
	const struct span *span = &cursor->span;
	size_t max_stacks = rollup->level->max_stacks;
	size_t taken = share_of(rollup, OVERSAMPLING * max_stacks, span->end - span->start);
	struct error error;

	if (cursor->sizes.body && max_stacks) {
		profile = segment_read_profile(cursor, &error);
		if (!profile && error.code)
			return false;
	}
	if (!belongs_to_window(&rollup->window, span) && !close_window(rollup))
		return false;
	rollup->window.joins_phases = slot->marks > MAX_MARKS || slot->has_joined_phases;
	return window_add(&rollup->window, span, profile, MAX(taken, MIN_STACKS_TAKEN), max_stacks);
}

static bool add_interval(struct rollup *rollup, struct segment_cursor *cursor)
{
	/* A disk that fails may give other records at the second reading. */
	if (rollup->slot_number == rollup->slots.count)
		return false;

	const struct slot *slot = &rollup->slots.items[rollup->slot_number];

	if (slot->is_finished)
		segment_copy_record(cursor, rollup->out);
	else if (!add_to_window(rollup, cursor, slot))
		return false;
	if (++rollup->intervals_done < slot->intervals)
		return true;
	if (!close_window(rollup))
		return false;
	rollup->intervals_done = 0;
	rollup->slot_number++;
	return true;
}

static bool add_segment(struct rollup *rollup, const struct segment *segment)
{
	CLEANUP(segment_cursor_free)
	struct segment_cursor cursor = { .segment = segment, .codec = rollup->codec };

	while (segment_next(&cursor)) {
		if (cursor.type == RECORD_INTERVAL && rollup->level->width) {
			if (!add_interval(rollup, &cursor))
				return false;
		} else if (record_is_of_counters(cursor.type)) {
			counter_rollup_add(&rollup->counters, &cursor);
		} else if (cursor.type != RECORD_END) {
			segment_copy_record(&cursor, rollup->out);
		}
	}
	return !cursor.bytes.failed;
}

bool rollup_segments(const struct segment *segments, size_t count, size_t later,
		     const struct rollup_level *level, struct record_codec *codec,
		     struct buffer *out, struct error *error)
{
	struct rollup rollup = { .level = level,
				 .codec = codec,
				 .out = out,
				 .counters = { .segments = segments,
					       .segment_count = count + later,
					       .width = level->width,
					       .codec = codec,
					       .out = out } };
	bool ok = true;

	for (size_t i = 0; ok && level->width && i < count; i++)
		ok = survey_segment(&rollup, &segments[i]);
	for (size_t i = 0; ok && i < count; i++)
		ok = add_segment(&rollup, &segments[i]);
	ok = ok && close_window(&rollup);
	counter_rollup_finish(&rollup.counters);
	record_encode_end(codec, out);
	window_free(&rollup.window);
	vec_free(&rollup.slots);
	return (ok && !out->failed) || fail_memory(error);
}

#include "store/rollup.h"

#include "profile/merge.h"
#include "store/counter_rollup.h"

/* Bounds the daemon's memory: a window with more entries is pruned early, or else split. */
#define MAX_ENTRIES 60000

struct rollup {
	const struct rollup_level *level;
	struct record_codec *codec;
	struct buffer *out;
	bool is_open;
	struct span span;
	struct profile *profile;
	struct counter_rollup counters;
};

static bool prune(struct rollup *rollup)
{
	struct merge_options options = {
		.min_stack_samples =
			profile_stack_threshold(rollup->profile, rollup->level->max_stacks),
	};

	if (options.min_stack_samples <= 1)
		return true;

	struct profile *whole = rollup->profile;

	rollup->profile = profile_new();

	bool ok = rollup->profile && profile_merge(rollup->profile, whole, &options);

	profile_free(whole);
	return ok;
}

static bool close_window(struct rollup *rollup)
{
	if (!rollup->is_open)
		return true;
	if (rollup->profile && !prune(rollup))
		return false;
	record_encode_interval(rollup->codec, &rollup->span, rollup->profile, rollup->out);
	profile_free(TAKE(rollup->profile));
	span_free(&rollup->span);
	rollup->is_open = false;
	return true;
}

/* Never across a boot or a mark. */
static bool belongs_to_window(const struct rollup *rollup, const struct span *next)
{
	const struct span *window = &rollup->span;
	int64_t width = rollup->level->width;

	return span_same_boot(window, next) && !strcmp(window->board, next->board) &&
	       !strcmp(window->phase, next->phase) && next->start >= window->end &&
	       (window->start + next->wall_offset) / width ==
		       (next->start + next->wall_offset) / width;
}

static bool add_profile(struct rollup *rollup, const struct profile *profile)
{
	/* Task IDs would keep apart what is otherwise the same, and mean little a day later. */
	static const struct merge_options options = { .dropped_labels = TASK_ID_LABELS };

	if (!rollup->profile)
		rollup->profile = profile_new();
	if (!rollup->profile || !profile_merge(rollup->profile, profile, &options))
		return false;
	if (profile_entries(rollup->profile) <= MAX_ENTRIES)
		return true;
	return prune(rollup) &&
	       (profile_entries(rollup->profile) <= MAX_ENTRIES * 3 / 4 || close_window(rollup));
}

static bool add_interval(struct rollup *rollup, struct segment_cursor *cursor)
{
	CLEANUP(profile_freep) struct profile *profile = NULL;
	struct error error;

	if (cursor->sizes.body && rollup->level->max_stacks) {
		profile = segment_read_profile(cursor, &error);
		if (!profile && error.code)
			return false;
	}
	if (rollup->is_open && !belongs_to_window(rollup, &cursor->span) && !close_window(rollup))
		return false;
	if (!rollup->is_open) {
		rollup->span = cursor->span;
		memset(&rollup->span.loads, 0, sizeof(rollup->span.loads));
		rollup->is_open = true;
	}
	return span_extend(&rollup->span, &cursor->span) &&
	       (!profile || add_profile(rollup, profile));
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
			if (!close_window(rollup))
				return false;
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

	for (size_t i = 0; ok && i < count; i++)
		ok = add_segment(&rollup, &segments[i]);
	ok = ok && close_window(&rollup);
	counter_rollup_finish(&rollup.counters);
	record_encode_end(codec, out);
	profile_free(rollup.profile);
	span_free(&rollup.span);
	return (ok && !out->failed) || fail_memory(error);
}

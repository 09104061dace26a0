#include "blackbox/saving.h"

#include "base/quantity.h"
#include "base/text.h"
#include "blackbox/reel.h"
#include "profile/trace.h"
#include "store/retention.h"
#include "store/store_reader.h"

#define MIN_LENGTH (200 * MILLISECOND)
/* An old panic stays in pstore until someone removes it. Without pmsg, a minute may be unsynced. */
#define MAX_PANIC_DELAY (3 * MINUTE)

struct footage {
	struct profile *profile;
	struct span span;
};

static void footage_free(struct footage *footage)
{
	profile_free(footage->profile);
	span_free(&footage->span);
}

static bool cut_before(struct footage *footage, int64_t start, struct error *error)
{
	CLEANUP(profile_freep) struct profile *whole = TAKE(footage->profile);

	footage->profile =
		trace_clip(whole, &footage->span, MAX(start, footage->span.start), INT64_MAX);
	return footage->profile || fail_memory(error);
}

static bool save_footage(struct store_writer *writer, struct footage *footage,
			 const struct snapshot_settings *settings, struct error *error)
{
	struct span *span = &footage->span;

	for (int64_t length = settings->length;; length = (span->end - span->start) / 2) {
		if (!cut_before(footage, span->end - length, error))
			return false;
		if (store_writer_add_snapshot(writer, span, footage->profile, settings->share / 100,
					      error))
			return true;
		if (error->code != EFBIG)
			return false;
		if (length < MIN_LENGTH)
			return fail(
				error,
				"the store is too small for a snapshot; raise max_size or share in caromd.conf");
	}
}

bool save_snapshot(struct store_writer *writer, struct reader blocks,
		   const struct snapshot_settings *settings, struct span *span, struct error *error)
{
	CLEANUP(footage_free) struct footage footage = { .span.snapshot = span->snapshot };

	footage.profile = reel_play(blocks, &footage.span);
	if (!footage.profile || !footage.span.end)
		return fail_memory(error);
	if (!save_footage(writer, &footage, settings, error))
		return false;
	*span = span_outline(&footage.span);
	return true;
}

/* The last interval or ending. Its `end` is 0 if there is none. */
static bool find_last_stored(const char *store, struct span *last, struct error *error)
{
	CLEANUP(store_folder_free) struct store_folder folder = { 0 };
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();

	if (!codec)
		return fail_memory(error);
	if (!store_list(store, &folder, error))
		return false;
	for (size_t i = folder.segments.count; i-- && !last->end;) {
		CLEANUP(segment_cursor_free)
		struct segment_cursor cursor = { .segment = &folder.segments.items[i],
						 .codec = codec };

		while (segment_next(&cursor))
			if (cursor.type == RECORD_INTERVAL || cursor.type == RECORD_BOOT_END)
				*last = span_outline(&cursor.span);
	}
	return true;
}

static bool play_remains(const struct remains *remains, struct footage *footage,
			 struct error *error)
{
	CLEANUP(buffer_free) struct buffer blocks = { 0 };

	pmsg_find_blocks(reader_of(remains->pmsg.items, remains->pmsg.count), &blocks);
	if (!blocks.failed)
		footage->profile = reel_play(reader_of(blocks.items, blocks.count), &footage->span);
	return footage->profile || fail_memory(error);
}

/* Whether it is of a boot that ended abruptly, and has not been dealt with. */
static bool is_news(const struct recovery *recovery, const struct span *played,
		    const struct span *last)
{
	if (!played->end || span_same_boot(played, &recovery->present))
		return false;
	if (!span_same_boot(played, last))
		return !recovery->remains.is_archived;
	return !last->ending || (last->ending == ENDING_IN_ORDER && played->end > last->end);
}

static enum boot_ending judge(const struct remains *remains, const struct span *last_seen)
{
	int64_t delay = remains->panicked_at - span_wall_end(last_seen);

	if (remains->panicked_at && delay > -SECOND && delay < MAX_PANIC_DELAY)
		return ENDING_PANIC;
	return remains->was_watchdog ? ENDING_WATCHDOG : ENDING_UNKNOWN;
}

static bool save_ending(struct store_writer *writer, const struct span *last_seen,
			enum boot_ending ending, struct error *error)
{
	struct span span = span_outline(last_seen);

	span.start = span.end;
	span.ending = ending;
	return store_writer_add(writer, &span, NULL, error) && store_writer_sync(writer, error);
}

/* As an interval, so that the history and its load run up to the reset. */
static bool save_unstored_part(struct store_writer *writer, const struct remains *remains,
			       int64_t stored_end, struct error *error)
{
	CLEANUP(footage_free) struct footage footage = { 0 };
	CLEANUP(buffer_free) struct buffer record = { 0 };
	const struct span *span = &footage.span;

	if (!play_remains(remains, &footage, error))
		return false;
	for (int64_t start = stored_end; span->end - start >= MILLISECOND;
	     start = span->end - (span->end - span->start) / 2) {
		if (!cut_before(&footage, start, error))
			return false;
		store_writer_encode(writer, span, footage.profile, &record);
		if (record.count <= retention_record_limit(store_writer_limit(writer)))
			return store_writer_append(writer, &record, error);
		store_writer_discard(writer);
	}
	return true;
}

static bool save_reset(struct store_writer *writer, const struct recovery *recovery,
		       struct footage *footage, const struct span *last, struct error *error)
{
	static const char *const causes[ENDING_COUNT] = {
		[ENDING_UNKNOWN] = "the end of a boot, kept by pstore",
		[ENDING_WATCHDOG] = "the watchdog reset the board",
		[ENDING_PANIC] = "the kernel panicked",
	};
	struct span *span = &footage->span;
	enum boot_ending ending = judge(&recovery->remains, span);

	if (!save_unstored_part(writer, &recovery->remains,
				span_same_boot(span, last) ? last->end : 0, error) ||
	    !save_ending(writer, span_same_boot(span, last) && last->end > span->end ? last : span,
			 ending, error))
		return false;
	if (!recovery->settings.length)
		return true;
	span->snapshot = (struct snapshot_tag){ .name = "reset", .is_of_reset = true };
	text_copy(span->snapshot.cause, sizeof(span->snapshot.cause), causes[ending]);
	if (!save_footage(writer, footage, &recovery->settings, error))
		return false;
	notice(&recovery->notices,
	       "the last %s before the reset came through pstore; see 'carom report --snapshot reset'",
	       format_duration(span->end - span->start).text);
	return true;
}

bool save_last_boot(struct store_writer *writer, const struct recovery *recovery,
		    struct error *error)
{
	CLEANUP(footage_free) struct footage footage = { 0 };
	struct span last = { 0 };

	if (!find_last_stored(recovery->store, &last, error))
		return false;
	if (last.end && span_same_boot(&last, &recovery->present))
		return true;
	if (!play_remains(&recovery->remains, &footage, error))
		return false;
	if (is_news(recovery, &footage.span, &last))
		return save_reset(writer, recovery, &footage, &last, error);

	enum boot_ending ending = judge(&recovery->remains, &last);

	/* A board may hang while it shuts down, after the service has stopped in order. */
	if (!last.end || last.ending > ENDING_IN_ORDER || (last.ending && ending == ENDING_UNKNOWN))
		return true;
	return save_ending(writer, &last, ending, error);
}

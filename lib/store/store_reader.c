#include "store/store_reader.h"

#include <fcntl.h>

#include "base/text.h"
#include "profile/trace.h"
#include "store/overlap.h"
#include "store/pack.h"

struct walk {
	struct store_set *set;
	const struct store_query *query;
	store_visitor *visit;
	void *context;
	struct store_findings *findings;
	struct record_codec *codec;
	struct overlaps overlaps;
	const struct boot *confused; /* the last one taken that a later one is confused with */
	struct span cut_short;	     /* the last interval before an interruption */

	size_t store;
	struct store_folder folder;
	uint64_t bytes_done;
	struct span reached; /* the last record in it */
};

static bool list_segments(const char *path, struct store_folder *folder, struct error *error)
{
	CLEANUP(closep) int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0 && errno == ENOTDIR)
		return store_pack_list(path, folder, error);
	if (fd < 0)
		return fail_errno(error, "cannot open the store %s", path);
	if (!store_folder_list(fd, path, folder, error))
		return false;
	return folder->segments.count ||
	       fail(error, "%s is empty, not a Carom store; make one with 'carom record'", path);
}

bool store_list(const char *path, struct store_folder *folder, struct error *error)
{
	if (list_segments(path, folder, error))
		return true;
	return error->code == EACCES &&
	       fail(error, "%s; run as root or join the group 'carom'", error->message);
}

static void rename_board(const struct walk *walk, struct span *span)
{
	const struct store_set *set = walk->set;

	if (set->boards && walk->store >= set->held)
		text_copy(span->board, sizeof(span->board), set->boards[walk->store - set->held]);
}

static bool survey_segment(struct walk *walk, const struct segment *segment, struct error *error)
{
	CLEANUP(segment_cursor_free)
	struct segment_cursor cursor = { .segment = segment, .codec = walk->codec };

	while (segment_next(&cursor)) {
		if (cursor.type != RECORD_INTERVAL)
			continue;
		rename_board(walk, &cursor.span);
		if (!catalog_add(&walk->set->catalog, walk->store, &cursor.span))
			return fail_memory(error);
	}
	return !cursor.bytes.failed || fail_memory(error);
}

static void widen(size_t *count, int64_t *start, int64_t *end, const struct span *span)
{
	bool is_first = (*count)++ == 0;

	if (is_first || span->start + span->wall_offset < *start)
		*start = span->start + span->wall_offset;
	if (is_first || span->end + span->wall_offset > *end)
		*end = span->end + span->wall_offset;
}

static bool takes_period(const struct store_query *query, const struct span *span)
{
	return span_wall_end(span) > query->since && span_wall_start(span) < query->until;
}

static bool is_numbered(const struct boot_choice *choice, const struct boot_place *boot)
{
	return choice->is_only ? boot->number == choice->newest : boot->number <= choice->newest;
}

static bool is_confused(const struct boot_choice *choice, const struct boot_place *boot)
{
	if (choice->is_only || !choice->counts_back)
		return false;
	return boot->confused_with <= choice->newest ||
	       (choice->counts_from_now && boot->is_confused_with_present);
}

bool store_query_takes_time(const struct store_query *query, const struct segment_cursor *cursor)
{
	return takes_period(query, &cursor->span) && is_numbered(&query->boots, &cursor->boot) &&
	       !is_confused(&query->boots, &cursor->boot);
}

/* Gives the record its board, its date and its place among the boots. */
static const struct boot *place_record(const struct walk *walk, struct segment_cursor *cursor)
{
	const struct catalog *catalog = &walk->set->catalog;

	rename_board(walk, &cursor->span);

	const struct boot *boot = catalog_boot(catalog, &cursor->span);

	cursor->boot = boot ? boot->place : (struct boot_place){ .confused_with = 1 };
	/* "Ten minutes ago" is that, however the clock has been set since. */
	if (boot && boot->is_present && walk->query->boots.counts_from_now)
		cursor->span.wall_offset = catalog->present_offset;
	else if (boot)
		cursor->span.wall_offset = catalog_date(catalog, boot, walk->store, &cursor->span);
	return boot;
}

/* Where stores overlap, this leaves what is new of the interval as the cursor's remainder. */
static bool take_once(struct walk *walk, const struct boot *boot, struct segment_cursor *cursor,
		      bool *is_new, struct error *error)
{
	const struct catalog *catalog = &walk->set->catalog;
	uint32_t boot_id = (uint32_t)(boot - catalog->boots.items);
	bool is_in_earlier = false, is_in_later = false;
	enum overlap_outcome outcome = OVERLAP_NONE;

	catalog_find_overlaps(catalog, boot, walk->store, &cursor->span, &is_in_earlier,
			      &is_in_later);
	if (!is_in_earlier && !is_in_later)
		return true;
	if (cursor->sizes.body)
		cursor->remainder = segment_read_profile(cursor, error);
	if (cursor->sizes.body && !cursor->remainder) {
		walk->findings->damaged++;
		*is_new = false;
		return !error->code;
	}
	if (is_in_earlier)
		outcome = overlaps_subtract(&walk->overlaps, boot_id, walk->store, &cursor->span,
					    &cursor->remainder);
	if (outcome == OVERLAP_NO_MEMORY)
		return fail_memory(error);
	walk->findings->repeated += outcome == OVERLAP_ALL;
	walk->findings->partly_repeated += outcome == OVERLAP_PART;
	*is_new = outcome != OVERLAP_ALL;
	if (!*is_new || !is_in_later)
		return true;
	return overlaps_note(&walk->overlaps, boot_id, walk->store, &cursor->span,
			     cursor->remainder) ||
	       fail_memory(error);
}

/* Leaves what the period has of a timed record as the cursor's remainder. */
static bool cut_to_period(const struct store_query *query, struct segment_cursor *cursor,
			  struct error *error)
{
	struct span *span = &cursor->span;
	bool cuts_start = query->since > span_wall_start(span);
	bool cuts_end = query->until < span_wall_end(span);

	if (!cursor->is_timed || query->is_for_landmarks || (!cuts_start && !cuts_end))
		return true;

	CLEANUP(profile_freep) struct profile *whole = segment_read_profile(cursor, error);

	/* The visitor meets the damage too, and counts it. */
	if (!whole)
		return !error->code;
	cursor->remainder =
		trace_clip(whole, span, cuts_start ? query->since - span->wall_offset : -1,
			   cuts_end ? query->until - span->wall_offset : INT64_MAX);
	return cursor->remainder || fail_memory(error);
}

static bool reads_history(const struct store_query *query)
{
	return !query->is_for_counters && !query->is_for_landmarks && !query->snapshot.number;
}

static bool is_wanted(const struct store_query *query, const struct segment_cursor *cursor)
{
	const struct snapshot_choice *choice = &query->snapshot;

	if (query->is_for_counters)
		return record_is_of_counters(cursor->type);
	if (query->is_for_landmarks)
		return record_is_landmark(cursor->type);
	if (!choice->number)
		return cursor->type == RECORD_INTERVAL;
	return cursor->type == RECORD_SNAPSHOT && cursor->store == choice->store &&
	       cursor->span.snapshot.number == choice->number && cursor->span.end == choice->end;
}

/* What came through a reset is stored after the interruption, and goes on where that was. */
static void note_recovery(struct walk *walk, const struct span *span)
{
	if (!walk->cut_short.end || !span_same_boot(&walk->cut_short, span) ||
	    span->start != walk->cut_short.end)
		return;
	walk->cut_short.end = 0;
	walk->findings->interrupted_at = span_wall_end(span);
}

static void note_taken(struct walk *walk, const struct boot *boot, const struct span *span)
{
	struct store_findings *findings = walk->findings;
	const struct boot *earlier = walk->confused;

	widen(&findings->intervals, &findings->start, &findings->end, span);
	note_recovery(walk, span);
	if (!boot)
		return;
	if (earlier && earlier->board == boot->board &&
	    boot->place.number >= earlier->place.confused_with)
		findings->mixes_boots = true;
	if (boot->place.confused_with <= 0)
		walk->confused = boot;
}

static void show_progress(const struct walk *walk, const struct segment_cursor *cursor)
{
	const struct store_progress *progress = &walk->query->progress;
	double part =
		(double)(walk->bytes_done + cursor->offset) / (double)MAX(walk->folder.bytes, 1);

	if (progress->advance)
		progress->advance(progress->context,
				  ((double)walk->store + part) / (double)walk->set->count);
}

static bool walk_record(struct walk *walk, struct segment_cursor *cursor, bool *matches,
			struct error *error)
{
	const struct store_query *query = walk->query;
	struct store_findings *findings = walk->findings;
	bool is_held = walk->store < walk->set->held && !query->visits_held, is_new = true;
	/* A selector means the name that the board had. */
	bool is_selected = selection_matches(query->selection.board, cursor->span.board) &&
			   (query->is_for_counters ||
			    selection_matches(query->selection.firmware, cursor->span.firmware)) &&
			   span_part_in_phases(&cursor->span, query->selection.phase) > 0;
	const struct boot *boot = place_record(walk, cursor);

	show_progress(walk, cursor);
	*matches = !is_held && is_selected && store_query_takes_time(query, cursor);
	if (!is_held)
		widen(&findings->stored_intervals, &findings->stored_start, &findings->stored_end,
		      &cursor->span);
	if (!is_held && is_selected && takes_period(query, &cursor->span) &&
	    is_confused(&query->boots, &cursor->boot))
		findings->leaves_out_boots = true;
	if (!*matches && !is_held)
		return true;
	if (*matches && !cut_to_period(query, cursor, error))
		return false;
	if (boot && reads_history(query) && !walk->set->keeps_repeats &&
	    !take_once(walk, boot, cursor, &is_new, error))
		return false;
	if (is_held || !is_new || !takes_period(query, &cursor->span))
		return true;
	note_taken(walk, boot, &cursor->span);
	findings->timed_intervals += cursor->is_timed;
	return walk->visit(walk->context, cursor, error);
}

static bool walk_segment(struct walk *walk, const struct segment *segment, struct error *error)
{
	CLEANUP(segment_cursor_free)
	struct segment_cursor cursor = { .segment = segment,
					 .codec = walk->codec,
					 .store = walk->store };
	struct store_findings *findings = walk->findings;
	bool is_ended = false, tail_matters = true;

	while (segment_next(&cursor)) {
		is_ended = cursor.type == RECORD_END;
		if (!is_wanted(walk->query, &cursor))
			continue;
		if (!walk_record(walk, &cursor, &tail_matters, error))
			return false;
		walk->reached = span_outline(&cursor.span);
	}
	walk->bytes_done += segment->size;
	if (walk->query->is_for_landmarks || walk->query->snapshot.number)
		return true;
	findings->damaged += cursor.damaged;
	if (is_ended)
		return true;
	if (segment_is_being_written(segment->fd)) {
		findings->still_recording = !walk->set->has_open_interval;
	} else if (walk->folder.is_pack || segment->header.level) {
		/* Those are written whole. */
		findings->damaged++;
	} else if (tail_matters) {
		findings->interrupted++;
		findings->interrupted_at = span_wall_end(&walk->reached);
		walk->cut_short = walk->reached;
	}
	return true;
}

static bool walk_stores(struct walk *walk,
			bool (*take)(struct walk *, const struct segment *, struct error *),
			uint64_t *bytes, struct error *error)
{
	*bytes = 0;
	for (walk->store = 0; walk->store < walk->set->count; walk->store++) {
		store_folder_free(&walk->folder);
		if (!store_list(walk->set->paths[walk->store], &walk->folder, error))
			return false;
		*bytes += walk->folder.bytes;
		walk->bytes_done = 0;
		walk->reached = (struct span){ 0 };
		vec_for_each(segment, &walk->folder.segments)
			if (!take(walk, segment, error))
				return false;
		vec_for_each(file, &walk->folder.snapshots)
			if (take == walk_segment && !reads_history(walk->query) &&
			    !take(walk, file, error))
				return false;
	}
	return true;
}

static bool make_catalog(struct walk *walk, struct error *error)
{
	uint64_t bytes;

	if (walk->set->has_catalog)
		return true;
	store_set_free(walk->set);
	if (!walk_stores(walk, survey_segment, &bytes, error))
		return false;
	walk->set->has_catalog = catalog_finish(&walk->set->catalog);
	return walk->set->has_catalog || fail_memory(error);
}

void store_set_free(struct store_set *set)
{
	catalog_free(&set->catalog);
	set->has_catalog = false;
}

bool store_set_visit(struct store_set *set, const struct store_query *query, store_visitor *visit,
		     void *context, struct store_findings *findings, struct error *error)
{
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	struct walk walk = { .set = set,
			     .query = query,
			     .visit = visit,
			     .context = context,
			     .findings = findings,
			     .codec = codec };
	uint64_t bytes = 0;

	if (!codec)
		return fail_memory(error);
	findings->since = query->since;
	findings->until = query->until;

	bool ok = make_catalog(&walk, error) && walk_stores(&walk, walk_segment, &bytes, error);

	findings->bytes += bytes;
	store_folder_free(&walk.folder);
	overlaps_free(&walk.overlaps);
	return ok;
}

bool store_visit(const char *path, const struct store_query *query, store_visitor *visit,
		 void *context, struct store_findings *findings, struct error *error)
{
	CLEANUP(store_set_free) struct store_set set = { .paths = &path, .count = 1 };

	return store_set_visit(&set, query, visit, context, findings, error);
}

bool store_has_expired(const struct segment_cursor *cursor, struct store_findings *findings)
{
	if (!cursor->sizes.body)
		findings->expired += cursor->span.end - cursor->span.start;
	return !cursor->sizes.body;
}

bool store_merge_interval(struct segment_cursor *cursor, struct profile *profile,
			  const struct merge_options *options, struct store_findings *findings,
			  struct error *error)
{
	if (store_has_expired(cursor, findings))
		return true;

	CLEANUP(profile_freep) struct profile *interval = segment_read_profile(cursor, error);
	struct merge_options labelled = *options;

	if (!interval) {
		findings->damaged++;
		return !error->code;
	}
	labelled.board = cursor->span.board;
	labelled.firmware = cursor->span.firmware;
	labelled.phase = cursor->span.phase;
	labelled.time_shift = cursor->span.wall_offset;
	if (options->selection)
		labelled.time_left_out =
			1 - span_part_in_phases(&cursor->span, options->selection->phase);
	return profile_merge(profile, interval, &labelled) || fail_memory(error);
}

#include "store/store_reader.h"

#include <fcntl.h>

#include "store/pack.h"

struct walk {
	const struct store_query *query;
	bool (*visit)(void *context, struct segment_cursor *cursor, struct error *error);
	void *context;
	struct store_findings *findings;
	struct record_codec *codec;
	struct intern boot_ids;
	VEC(int64_t) wall_offsets; /* by boot */
	uint64_t bytes, bytes_done;
	bool is_pack;
};

static bool find_wall_offsets(struct walk *walk, const struct segment *segment)
{
	CLEANUP(segment_cursor_free)
	struct segment_cursor cursor = { .segment = segment, .codec = walk->codec };

	while (segment_next(&cursor)) {
		if (cursor.type != RECORD_INTERVAL)
			continue;

		uint32_t boot = intern_add(&walk->boot_ids, cursor.span.boot_id,
					   sizeof(cursor.span.boot_id));

		if (walk->boot_ids.failed ||
		    !vec_reserve(&walk->wall_offsets, walk->boot_ids.count))
			return false;
		walk->wall_offsets.items[boot] = cursor.span.wall_offset;
	}
	return !cursor.bytes.failed;
}

static void widen(size_t *count, int64_t *start, int64_t *end, const struct span *span)
{
	bool is_first = (*count)++ == 0;

	if (is_first || span->start + span->wall_offset < *start)
		*start = span->start + span->wall_offset;
	if (is_first || span->end + span->wall_offset > *end)
		*end = span->end + span->wall_offset;
}

static bool matches(const struct store_query *query, const struct span *span)
{
	return span->end + span->wall_offset > query->since &&
	       span->start + span->wall_offset < query->until &&
	       selection_matches(query->selection.board, span->board) &&
	       selection_matches(query->selection.phase, span->phase);
}

static bool walk_segment(struct walk *walk, const struct segment *segment, struct error *error)
{
	CLEANUP(segment_cursor_free)
	struct segment_cursor cursor = { .segment = segment, .codec = walk->codec };
	struct store_findings *findings = walk->findings;
	const struct store_progress *progress = &walk->query->progress;
	bool is_ended = false, tail_matters = true;
	uint32_t boot;

	while (segment_next(&cursor)) {
		is_ended = cursor.type == RECORD_END;
		if (walk->query->is_for_counters ? !record_is_of_counters(cursor.type)
						 : cursor.type != RECORD_INTERVAL)
			continue;
		if (intern_find(&walk->boot_ids, cursor.span.boot_id, sizeof(cursor.span.boot_id),
				&boot) &&
		    walk->wall_offsets.items)
			cursor.span.wall_offset = walk->wall_offsets.items[boot];
		widen(&findings->stored_intervals, &findings->stored_start, &findings->stored_end,
		      &cursor.span);
		if (progress->advance)
			progress->advance(progress->context,
					  (double)(walk->bytes_done + cursor.offset) /
						  (double)MAX(walk->bytes, 1));
		tail_matters = matches(walk->query, &cursor.span);
		if (!tail_matters)
			continue;
		widen(&findings->intervals, &findings->start, &findings->end, &cursor.span);
		if (!walk->visit(walk->context, &cursor, error))
			return false;
	}
	walk->bytes_done += segment->size;
	findings->damaged += cursor.damaged;
	if (!is_ended && segment_is_being_written(segment->fd))
		findings->still_recording = true;
	else if (!is_ended && walk->is_pack)
		findings->damaged++;
	else if (!is_ended && tail_matters)
		findings->interrupted++;
	return true;
}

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

bool store_visit(const char *path, const struct store_query *query,
		 bool (*visit)(void *context, struct segment_cursor *cursor, struct error *error),
		 void *context, struct store_findings *findings, struct error *error)
{
	CLEANUP(store_folder_free) struct store_folder folder = { 0 };
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	struct walk walk = { .query = query,
			     .visit = visit,
			     .context = context,
			     .findings = findings,
			     .codec = codec };
	bool ok = codec ? store_list(path, &folder, error) : fail_memory(error);

	walk.bytes = folder.bytes;
	walk.is_pack = folder.is_pack;
	findings->bytes += folder.bytes;
	vec_for_each(segment, &folder.segments)
		ok = ok && (find_wall_offsets(&walk, segment) || fail_memory(error));
	vec_for_each(segment, &folder.segments)
		ok = ok && walk_segment(&walk, segment, error);
	intern_free(&walk.boot_ids);
	vec_free(&walk.wall_offsets);
	return ok;
}

bool store_merge_body(struct record_codec *codec, struct reader body, struct profile *profile,
		      const struct merge_options *options, size_t *damaged, struct error *error)
{
	CLEANUP(profile_freep) struct profile *interval = record_decode_profile(codec, body, error);

	if (interval)
		return profile_merge(profile, interval, options) || fail_memory(error);
	++*damaged;
	return error->code == 0;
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

	struct reader body = segment_packed_body(cursor);
	struct merge_options labelled = *options;

	labelled.board = cursor->span.board;
	labelled.phase = cursor->span.phase;
	return cursor->bytes.failed ? fail_memory(error)
				    : store_merge_body(cursor->codec, body, profile, &labelled,
						       &findings->damaged, error);
}

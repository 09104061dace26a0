#include "archive.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "profile/fold.h"
#include "profile/thin.h"
#include "store/retention.h"

/* Of the minute that a power cut may take, the rest is for the sync itself. */
#define MAX_UNSYNCED (55 * SECOND)
/* Records wait in memory while the disk refuses them; past this the oldest are dropped. */
#define MAX_BACKLOG (1 << 20)
/* Varied work takes a quarter of this. More comes of one process's names, or of its random stacks.
 */
#define MAX_BYTES_PER_SAMPLE 24
#define MAX_BYTES_BESIDE_SAMPLES (16 << 10)

#define AWAITED "the store is not mounted or made yet"

struct waiting_record {
	struct buffer bytes;
	uint64_t samples;
	uint64_t dropped_before; /* samples that it tells of as dropped */
};

struct archive {
	char *path;
	uint64_t cap;
	struct notices notices;
	struct store_writer *writer;	    /* NULL until the folder can be made */
	const struct folder_keeper *keeper; /* or NULL */
	bool was_removed, has_told_of_small_disk;
	uint64_t written_earlier; /* by writers before this one */
	struct record_codec *codec;
	VEC(struct waiting_record) backlog;
	size_t backlog_bytes;
	struct archive_task waiting_task;
	uint64_t untold_drops;
	bool has_unsynced;
	int64_t unsynced_since;
	struct archive_status status;
};

static bool may_pass(const struct error *error)
{
	return error->code == ENOSPC || error->code == EROFS || error->code == EDQUOT ||
	       error->code == EIO;
}

static void leave_removed_store(struct archive *archive)
{
	notice(&archive->notices, "the store %s was removed or moved; a new one is started",
	       archive->path);
	archive->written_earlier += store_writer_bytes_written(archive->writer);
	store_writer_free(TAKE(archive->writer));
	archive->was_removed = true;
	/* So that the totals of counters are written again. */
	archive->status.lost_records++;
}

static bool open_writer(struct archive *archive, struct error *error)
{
	if (archive->keeper)
		folder_keeper_ask(archive->keeper);
	/* Not folder_make(): the umask that it sets is the other threads' too. */
	file_make_parents(archive->path);
	archive->writer = store_writer_open(archive->path, archive->cap, error);
	if (archive->writer)
		store_writer_mark_as_service(archive->writer);
	return archive->writer;
}

static bool reach_disk(struct archive *archive, struct error *error)
{
	if (archive->writer && !store_writer_is_in_place(archive->writer))
		leave_removed_store(archive);
	if (!archive->writer && !open_writer(archive, error))
		return false;
	if (!store_writer_begin(archive->writer, error))
		return false;

	struct archive_task task = archive->waiting_task;

	archive->waiting_task.run = NULL;
	if (task.run)
		task.run(task.context, archive->writer, NULL);
	return true;
}

static uint64_t limit_of(const struct archive *archive)
{
	return archive->writer ? store_writer_limit(archive->writer) : archive->cap;
}

static void note_limit(struct archive *archive)
{
	archive->status.limit = limit_of(archive);
	if (archive->status.limit == archive->cap || archive->has_told_of_small_disk)
		return;
	archive->has_told_of_small_disk = true;
	notice(&archive->notices,
	       "the disk has room for %s of the store's %s; old history is rolled up to fit",
	       format_size(archive->status.limit).text, format_size(archive->cap).text);
}

/* Speaks only when things change, since this may go on for weeks. */
static void note_outcome(struct archive *archive, bool ok, const struct error *error)
{
	bool was_awaited = !strcmp(archive->status.problem, AWAITED);

	if (!ok && was_awaited && (error->code == ENOENT || error->code == EACCES))
		return;
	if (!ok && (was_awaited || !*archive->status.problem))
		notice(&archive->notices, "%s; sampling goes on, and writing resumes by itself",
		       error->message);
	if (ok && *archive->status.problem && !was_awaited)
		notice(&archive->notices, "writing to the store %s again", archive->path);
	text_copy(archive->status.problem, sizeof(archive->status.problem),
		  ok ? "" : error->message);
	archive->status.is_homeless =
		archive->was_removed && !archive->writer && access(archive->path, F_OK) < 0;
	note_limit(archive);
	archive->status.bytes_written = archive->written_earlier;
	if (archive->writer)
		archive->status.bytes_written += store_writer_bytes_written(archive->writer);
}

static void archive_free(struct archive *archive)
{
	vec_for_each(record, &archive->backlog)
		buffer_free(&record->bytes);
	vec_free(&archive->backlog);
	store_writer_free(archive->writer);
	record_codec_free(archive->codec);
	free(archive->path);
	free(archive);
}

DEFINE_CLEANUP(struct archive, archive_free)

struct archive *archive_await(const char *path, uint64_t cap, struct notices notices,
			      struct error *error)
{
	CLEANUP(archive_freep) struct archive *archive = malloc(sizeof(*archive));

	if (archive)
		*archive = (struct archive){ .path = strdup(path),
					     .cap = cap,
					     .notices = notices,
					     .codec = record_codec_new() };
	if (!archive || !archive->path || !archive->codec) {
		error_format(error, ENOMEM, "cannot open the store %s", path);
		return NULL;
	}
	archive->status.limit = cap;
	text_copy(archive->status.problem, sizeof(archive->status.problem), AWAITED);
	return TAKE(archive);
}

struct archive *archive_open(const char *path, uint64_t cap, struct notices notices,
			     struct error *error)
{
	CLEANUP(archive_freep) struct archive *archive = archive_await(path, cap, notices, error);

	if (!archive)
		return NULL;
	*archive->status.problem = 0;

	bool ok = reach_disk(archive, error);

	if (!ok && !may_pass(error))
		return NULL;
	note_outcome(archive, ok, error);
	return TAKE(archive);
}

static void remove_oldest(struct archive *archive)
{
	struct waiting_record *records = archive->backlog.items;

	archive->backlog_bytes -= records->bytes.count;
	buffer_free(&records->bytes);
	archive->backlog.count--;
	memmove(records, records + 1, archive->backlog.count * sizeof(*records));
}

static bool write_backlog(struct archive *archive, struct error *error)
{
	for (; archive->backlog.count; remove_oldest(archive))
		if (!reach_disk(archive, error) ||
		    !store_writer_append(archive->writer, &archive->backlog.items->bytes, error))
			return false;
	return true;
}

bool archive_close(struct archive *archive)
{
	struct error error;
	bool ok = write_backlog(archive, &error) &&
		  (!archive->writer || store_writer_finish(archive->writer, &error));

	if (!ok)
		notice(&archive->notices, "%s; %zu intervals are lost", error.message,
		       archive->backlog.count);
	archive_free(archive);
	return ok;
}

void archive_set_keeper(struct archive *archive, const struct folder_keeper *keeper)
{
	archive->keeper = keeper;
}

void archive_set_cap(struct archive *archive, uint64_t cap)
{
	archive->cap = cap;
	if (archive->writer)
		store_writer_set_cap(archive->writer, cap);
}

void archive_count_dropped(struct archive *archive, uint64_t samples)
{
	archive->status.dropped += samples;
	archive->untold_drops += samples;
}

const struct archive_status *archive_status(const struct archive *archive)
{
	return &archive->status;
}

static uint64_t usual_size(const struct archive *archive, const struct profile *profile)
{
	return MIN(MAX_BYTES_BESIDE_SAMPLES + MAX_BYTES_PER_SAMPLE * (uint64_t)profile->rows.count,
		   retention_record_limit(limit_of(archive)));
}

/* Thinning takes from the processes whose stacks cost most, and from all if the store is small. */
static bool encode_within_limit(struct archive *archive, const struct span *span,
				const struct profile *profile, struct buffer *bytes)
{
	uint64_t limit = usual_size(archive, profile);
	struct merge_options options = { 0 };

	record_encode_interval(archive->codec, span, profile, bytes);
	for (size_t stacks = profile->rows.count; bytes->count > limit && stacks; stacks /= 2) {
		CLEANUP(profile_freep) struct profile *thinned = profile_new();
		CLEANUP(profile_freep) struct profile *folded = profile_copy(profile, &options);

		if (!thinned || !folded ||
		    !profile_fold_labels(&folded, options.dropped_labels ? stacks + 1 : SIZE_MAX) ||
		    !profile_thin(thinned, folded, stacks, (uint64_t)span->end, NULL))
			return false;
		bytes->count = 0;
		record_encode_interval(archive->codec, span, thinned, bytes);
		if (stacks <= profile->label_sets.count)
			options.dropped_labels = TASK_ID_LABELS;
	}
	return !bytes->failed && bytes->count <= limit;
}

/* While all is well, an interval builds on the one before it. A record that must wait cannot. */
static bool write_at_once(struct archive *archive, const struct span *span,
			  const struct profile *profile)
{
	CLEANUP(buffer_free) struct buffer record = { 0 };
	struct error error;

	if (archive->backlog.count || *archive->status.problem || !reach_disk(archive, &error))
		return false;
	store_writer_encode(archive->writer, span, profile, &record);
	if (record.count <= usual_size(archive, profile))
		return store_writer_append(archive->writer, &record, &error);
	store_writer_discard(archive->writer);
	return false;
}

static void queue(struct archive *archive, const struct span *span, const struct profile *profile)
{
	struct waiting_record record = { .samples = profile_total(profile, NULL).samples,
					 .dropped_before = archive->untold_drops };

	if (encode_within_limit(archive, span, profile, &record.bytes) &&
	    vec_push(&archive->backlog, record)) {
		archive->backlog_bytes += record.bytes.count;
		archive->untold_drops = 0;
	} else {
		buffer_free(&record.bytes);
		archive_count_dropped(archive, record.samples);
	}
}

void archive_add(struct archive *archive, const struct span *span, struct profile *profile,
		 int64_t next_length)
{
	struct error error;

	if (archive->untold_drops)
		profile_add_fact(profile, FACT_DROPPED, "", archive->untold_drops);
	if (write_at_once(archive, span, profile))
		archive->untold_drops = 0;
	else
		queue(archive, span, profile);
	if (!archive->has_unsynced)
		archive->unsynced_since = span->start;
	archive->has_unsynced = true;

	bool ok = write_backlog(archive, &error);

	if (ok && archive->writer &&
	    span->end + next_length - archive->unsynced_since > MAX_UNSYNCED) {
		ok = store_writer_sync(archive->writer, &error);
		archive->has_unsynced = !ok;
	}
	for (; archive->backlog_bytes > MAX_BACKLOG; remove_oldest(archive)) {
		archive_count_dropped(archive, archive->backlog.items->samples);
		archive->untold_drops += archive->backlog.items->dropped_before;
		archive->status.lost_records++;
	}
	note_outcome(archive, ok, &error);
}

void archive_add_records(struct archive *archive, const struct buffer *records)
{
	struct error error;

	for (struct reader all = reader_of(records->items, records->count); all.left;) {
		struct reader next = reader_blob(&all);
		struct waiting_record record = { 0 };

		buffer_bytes(&record.bytes, next.next, next.left);
		if (!all.failed && !record.bytes.failed && vec_push(&archive->backlog, record)) {
			archive->backlog_bytes += record.bytes.count;
		} else {
			buffer_free(&record.bytes);
			archive->status.lost_records++;
		}
	}
	note_outcome(archive, write_backlog(archive, &error), &error);
}

void archive_run(struct archive *archive, struct archive_task task)
{
	struct error error;
	bool ok = write_backlog(archive, &error) && reach_disk(archive, &error);

	if (!ok && task.can_wait)
		archive->waiting_task = task;
	else
		task.run(task.context, ok ? archive->writer : NULL, &error);
	note_outcome(archive, ok, &error);
}

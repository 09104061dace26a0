/*
 * Reads intervals in batches, each added up on a thread of its own. Neighbouring intervals share
 * most stacks, so a batch's sum is far less to add to the whole than its intervals were. Sums are
 * added in the store's order, so the result does not depend on which thread ends first.
 */
#include <pthread.h>
#include <sched.h>

#include "store/store_reader.h"

/* Packed. It bounds what a thread holds: two chains or so of four busy cores. */
#define BATCH_SIZE (512 << 10)
/* More would only wait for the one that adds the sums. */
#define MAX_THREADS 8

struct batch {
	const struct store_query *query;
	struct buffer intervals; /* of each: link, whether it counts, labels and packed body */
	pthread_t thread;
	bool is_running;

	struct profile *sum;
	size_t damaged;
	bool ok;
	struct error error;
};

struct reading {
	struct profile *profile;
	struct store_findings *findings;
	struct batch batches[MAX_THREADS + 1]; /* a ring, in which one is being filled */
	size_t batch_count, filling;
	size_t last_size;
	const struct store_query *query;
};

static bool add_next(struct batch *batch, struct record_codec *codec, struct lexicon *lexicon,
		     struct reader *in)
{
	struct merge_options options = { .selection = &batch->query->selection,
					 .only_label = batch->query->only_label,
					 .dropped_labels = batch->query->dropped_labels };
	uint32_t link = (uint32_t)reader_varint(in);
	bool counts = reader_varint(in);

	options.board = reader_string(in);
	options.firmware = reader_string(in);
	options.slice = reader_string(in);
	options.phase = reader_string(in);

	CLEANUP(profile_freep)
	struct profile *interval =
		record_decode_linked(codec, lexicon, link, reader_blob(in), &batch->error);

	if (!interval) {
		batch->damaged += counts;
		return !batch->error.code;
	}
	return !counts || profile_merge(batch->sum, interval, &options) ||
	       fail_memory(&batch->error);
}

static void *add_up(void *context)
{
	struct batch *batch = context;
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	CLEANUP(lexicon_free) struct lexicon lexicon = { 0 };
	struct reader in = reader_of(batch->intervals.items, batch->intervals.count);

	batch->damaged = 0;
	batch->ok = codec || fail_memory(&batch->error);
	while (batch->ok && in.left)
		batch->ok = add_next(batch, codec, &lexicon, &in);
	batch->intervals.count = 0;
	return NULL;
}

static bool take_outcome(const struct reading *reading, const struct batch *batch,
			 struct error *error)
{
	reading->findings->damaged += batch->damaged;
	if (!batch->ok)
		*error = batch->error;
	return batch->ok;
}

static struct profile *wait_for_sum(struct batch *batch)
{
	if (!batch->is_running)
		return NULL;
	pthread_join(batch->thread, NULL);
	batch->is_running = false;
	return TAKE(batch->sum);
}

static bool collect(const struct reading *reading, struct batch *batch, struct error *error)
{
	CLEANUP(profile_freep) struct profile *sum = wait_for_sum(batch);

	return !sum || (take_outcome(reading, batch, error) &&
			(profile_merge(reading->profile, sum, NULL) || fail_memory(error)));
}

static bool start(struct batch *batch)
{
	batch->sum = profile_new();
	batch->is_running = batch->sum && !pthread_create(&batch->thread, NULL, add_up, batch);
	if (!batch->is_running)
		profile_free(TAKE(batch->sum));
	return batch->is_running;
}

/* Adds all that is outstanding, and the batch being filled last, on this thread. */
static bool catch_up(struct reading *reading, struct error *error)
{
	struct batch *last = &reading->batches[reading->filling];

	for (size_t i = 1; i < reading->batch_count; i++)
		if (!collect(reading,
			     &reading->batches[(reading->filling + i) % reading->batch_count],
			     error))
			return false;
	last->sum = reading->profile;
	add_up(last);
	return take_outcome(reading, last, error);
}

static bool hand_over(struct reading *reading, struct error *error)
{
	struct batch *batch = &reading->batches[reading->filling];

	/* An interval that fills a batch alone would only be added twice. */
	if (reading->batch_count == 1 || reading->last_size >= BATCH_SIZE / 2 || !start(batch))
		return catch_up(reading, error);
	reading->filling = (reading->filling + 1) % reading->batch_count;
	return collect(reading, &reading->batches[reading->filling], error);
}

static bool add_at_once(struct reading *reading, struct segment_cursor *cursor, const char *slice,
			struct error *error)
{
	struct merge_options options = { .selection = &reading->query->selection,
					 .slice = slice,
					 .only_label = reading->query->only_label,
					 .dropped_labels = reading->query->dropped_labels,
					 .keeps_times = reading->query->keeps_times };

	return store_merge_interval(cursor, reading->profile, &options, reading->findings, error);
}

static bool queue_interval(void *context, struct segment_cursor *cursor, struct error *error)
{
	struct reading *reading = context;
	const struct store_slicer *slicer = &reading->query->slicer;
	const char *slice = slicer->slice_of ? slicer->slice_of(slicer->context, cursor) : "";
	uint32_t link;

	if (!cursor->sizes.body || cursor->remainder || cursor->span.phases.count ||
	    (cursor->is_timed && reading->query->keeps_times))
		return add_at_once(reading, cursor, slice, error);
	/* A batch that starts within a chain has to be given all of that again. */
	if ((!cursor->link || !cursor->links_given) &&
	    reading->batches[reading->filling].intervals.count >= BATCH_SIZE) {
		cursor->links_given = 0;
		if (!hand_over(reading, error))
			return false;
	}

	struct buffer *queue = &reading->batches[reading->filling].intervals;

	do {
		struct reader body = segment_next_body(cursor, &cursor->links_given, &link);

		buffer_varint(queue, link);
		buffer_varint(queue, link == cursor->link);
		buffer_string(queue, cursor->span.board);
		buffer_string(queue, cursor->span.firmware);
		buffer_string(queue, slice);
		buffer_string(queue, cursor->span.phase);
		buffer_blob(queue, body.next, body.left);
	} while (link != cursor->link);
	reading->last_size = cursor->sizes.body;
	return (!cursor->bytes.failed && !queue->failed) || fail_memory(error);
}

static size_t thread_count(void)
{
	cpu_set_t allowed;
	int cores = sched_getaffinity(0, sizeof(allowed), &allowed) ? 1 : CPU_COUNT(&allowed);

	return cores > 1 ? (size_t)MIN(cores, MAX_THREADS) : 0;
}

bool store_set_read(struct store_set *set, const struct store_query *query, struct profile *profile,
		    struct store_findings *findings, struct error *error)
{
	struct reading reading = { .profile = profile,
				   .findings = findings,
				   .batch_count = thread_count() + 1,
				   .query = query };

	for (size_t i = 0; i < reading.batch_count; i++)
		reading.batches[i].query = query;

	bool ok = store_set_visit(set, query, queue_interval, &reading, findings, error) &&
		  catch_up(&reading, error);

	for (size_t i = 0; i < reading.batch_count; i++) {
		profile_free(wait_for_sum(&reading.batches[i]));
		buffer_free(&reading.batches[i].intervals);
	}
	return ok;
}

bool store_read(const char *path, const struct store_query *query, struct profile *profile,
		struct store_findings *findings, struct error *error)
{
	CLEANUP(store_set_free) struct store_set set = { .paths = &path, .count = 1 };

	return store_set_read(&set, query, profile, findings, error);
}

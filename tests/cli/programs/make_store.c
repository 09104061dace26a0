/*
 * Writes stores with exactly known contents, from lines on standard input:
 *
 *   > FOLDER                       the store that the next intervals go to
 *   @ KEY=VALUE...                 starts an interval; settings stay until they are changed
 *   PROCESS;ROOT;...;LEAF SAMPLES  a stack, as in folded text; k:NAME is in the kernel
 *   +MS TID EVENT WEIGHT PROCESS;ROOT;...;LEAF   a timed one; both times are in milliseconds
 *                                  and a + after the weight makes it no sample, but a wait's piece
 *
 * The keys are board, firmware, boot (a number), wall (the time of boot), start and seconds, phase,
 * rate, event, lost, expired=1, snapshot=NAME, and other=TYPE for a record of that type first. An
 * interval follows the last one unless `start` is given.
 */
#include <zstd.h>

#include "base/clock.h"
#include "base/text.h"
#include "profile/trace.h"
#include "profile/waits.h"
#include "store/writer.h"

struct maker {
	struct store_writer *writer;
	struct record_codec *codec;
	struct span span;
	struct profile *profile;
	char event[64], rate[24];
	int64_t length;
	bool is_expired;
	uint32_t snapshots;
};

static struct error error;

static void require(bool ok)
{
	if (ok)
		return;
	text_print_message("%s", error.message);
	exit(EXIT_FAILURE);
}

static void end_interval(struct maker *maker)
{
	CLEANUP(profile_freep) struct profile *profile = TAKE(maker->profile);
	CLEANUP(buffer_free) struct buffer record = { 0 };

	if (!profile)
		return;
	record_encode_interval(maker->codec, &maker->span, maker->is_expired ? NULL : profile,
			       &record);
	require(store_writer_append(maker->writer, &record, &error));
}

static void end_store(struct maker *maker)
{
	CLEANUP(buffer_free) struct buffer end = { 0 };

	end_interval(maker);
	record_encode_end(maker->codec, &end);
	/* Not store_writer_finish(), whose syncs would make a thousand stores slow. */
	require(!maker->writer || store_writer_append(maker->writer, &end, &error));
	store_writer_free(TAKE(maker->writer));
	maker->span.end = 0;
}

static void put_other_record(const struct maker *maker, uint8_t type)
{
	CLEANUP(buffer_free) struct buffer record = { 0 };
	const char body[] = "another kind of record";
	uint8_t head[64];
	size_t size = ZSTD_compress(head, sizeof(head), &type, 1, 1);

	buffer_bytes(&record, RECORD_MARKER, RECORD_MARKER_SIZE);
	buffer_integer(&record, size, 4);
	buffer_integer(&record, sizeof(body), 4);
	buffer_bytes(&record, head, size);
	buffer_bytes(&record, body, sizeof(body));
	require(store_writer_append(maker->writer, &record, &error));
}

static void set(struct maker *maker, const char *key, const char *value)
{
	struct span *span = &maker->span;
	int64_t number = strtoll(value, NULL, 10);

	if (!strcmp(key, "board"))
		text_copy(span->board, sizeof(span->board), value);
	else if (!strcmp(key, "firmware"))
		text_copy(span->firmware, sizeof(span->firmware), value);
	else if (!strcmp(key, "phase"))
		text_copy(span->phase, sizeof(span->phase), value);
	else if (!strcmp(key, "event"))
		text_copy(maker->event, sizeof(maker->event), value);
	else if (!strcmp(key, "snapshot"))
		text_copy(span->snapshot.name, sizeof(span->snapshot.name), value);
	else if (!strcmp(key, "rate"))
		text_copy(maker->rate, sizeof(maker->rate), value);
	else if (!strcmp(key, "boot"))
		memcpy(span->boot_id, &number, sizeof(number));
	else if (!strcmp(key, "wall"))
		span->wall_offset = number * SECOND;
	else if (!strcmp(key, "start"))
		span->start = number * SECOND;
	else if (!strcmp(key, "seconds"))
		maker->length = (int64_t)(strtod(value, NULL) * SECOND);
	else if (!strcmp(key, "lost"))
		profile_add_fact(maker->profile, FACT_LOST, "", (uint64_t)number);
	else if (!strcmp(key, "other"))
		put_other_record(maker, (uint8_t)number);
	else if (!strcmp(key, "expired"))
		maker->is_expired = true;
	else
		require(fail(&error, "unknown key '%s'", key));
}

static void start_interval(struct maker *maker, char *settings)
{
	end_interval(maker);
	maker->profile = profile_new();
	require(maker->profile || fail_memory(&error));
	maker->span.start = maker->span.end;
	maker->is_expired = false;
	*maker->span.snapshot.name = 0;
	for (char *value; (value = strsep(&settings, " "));) {
		const char *key = strsep(&value, "=");

		if (value)
			set(maker, key, value);
	}
	if (*maker->span.snapshot.name)
		maker->span.snapshot.number = ++maker->snapshots;
	maker->span.end = maker->span.start + maker->length;
	profile_add_fact(maker->profile, FACT_DURATION, "", (uint64_t)maker->length);
	profile_add_fact(maker->profile, FACT_MODE, "timer", (uint64_t)maker->length);
	profile_add_fact(maker->profile, FACT_EVENT, maker->event, (uint64_t)maker->length);
	profile_add_fact(maker->profile, FACT_RATE, maker->rate, (uint64_t)maker->length);
}

static uint32_t add_frames(struct profile *profile, char *names)
{
	uint32_t stack = 0;

	while (names) {
		const char *name = strsep(&names, ";");
		bool is_kernel = !strncmp(name, "k:", 2);
		struct object object = { .kind = is_kernel ? OBJECT_KERNEL : OBJECT_JIT };
		struct frame frame = {
			.object = profile_add_object(profile, is_kernel ? "[kernel]" : "[jit]",
						     object),
			.saved_name = profile_add_string(profile, is_kernel ? name + 2 : name),
		};

		stack = profile_add_stack(profile, stack, profile_add_frame(profile, frame));
	}
	return stack;
}

static void add_stack(const struct maker *maker, char *line)
{
	struct profile *profile = maker->profile;
	char *count = strrchr(line, ' ');

	require((profile && count) || fail(&error, "misplaced line: %s", line));
	*count++ = 0;

	struct label process = profile_make_label(profile, LABEL_PROCESS, strsep(&line, ";"));
	struct row row = { .event = profile_add_string(profile, maker->event),
			   .labels = profile_add_labels(profile, &process, 1) };
	uint64_t samples = strtoull(count, NULL, 10);

	row.stack = add_frames(profile, line);
	profile_add_amount(
		profile, row,
		amount_of(samples, samples * (SECOND / strtoull(maker->rate, NULL, 10))));
}

static void add_timed_stack(struct profile *profile, char *line)
{
	const char *time = strsep(&line, " "), *tid = strsep(&line, " ");
	const char *event = strsep(&line, " "), *weight = strsep(&line, " ");

	require((profile && line) || fail(&error, "misplaced or short line at %s ms", time));

	const char *process = strsep(&line, ";");
	char microseconds[32];

	snprintf(microseconds, sizeof(microseconds), "%llu000", strtoull(weight, NULL, 10));

	struct label labels[] = { profile_make_label(profile, LABEL_PROCESS, process),
				  profile_make_label(profile, LABEL_THREAD, process),
				  profile_make_label(profile, LABEL_PID, tid),
				  profile_make_label(profile, LABEL_TID, tid),
				  profile_make_label(profile, LABEL_LENGTH, microseconds) };
	size_t label_count = ARRAY_SIZE(labels) - !event_is_wait(event);
	struct row row = { .event = profile_add_string(profile, event),
			   .labels = profile_add_labels(profile, labels, label_count) };

	if (event_is_wait(event))
		profile_add_fact(profile, FACT_WAITS, "", 0);
	row.stack = add_frames(profile, line);
	trace_add(profile, row,
		  amount_of(!strchr(weight, '+'), strtoull(weight, NULL, 10) * MILLISECOND),
		  strtoll(time, NULL, 10) * MILLISECOND);
}

int main(void)
{
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	/* It booted at 2026-03-01 00:00:00 UTC. */
	struct maker maker = { .codec = codec,
			       .span = { .board = "board", .wall_offset = 1772323200 * SECOND },
			       .event = "cpu-clock",
			       .rate = "100",
			       .length = 10 * SECOND };
	CLEANUP(freep) char *line = NULL;
	size_t room = 0;

	while (getline(&line, &room, stdin) > 0) {
		line[strcspn(line, "\n")] = 0;
		if (*line == '>') {
			end_store(&maker);
			maker.writer = store_writer_open(text_trim(line + 1), 0, &error);
			require(maker.writer);
		} else if (*line == '@') {
			start_interval(&maker, line + 1);
		} else if (*line == '+') {
			add_timed_stack(maker.profile, line + 1);
		} else {
			add_stack(&maker, line);
		}
	}
	end_store(&maker);
	return EXIT_SUCCESS;
}

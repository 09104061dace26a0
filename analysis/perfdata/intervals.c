#include "perfdata/intervals.h"

#include "base/clock.h"
#include "base/text.h"

#define MAX_INTERVAL_ENTRIES 200000
#define MAX_DURATION (3650 * DAY)
#define MAX_CPUS 8192

static bool is_timer(const struct perf_event_attr *attr)
{
	return event_is_timer(&(struct event){ .type = attr->type, .config = attr->config });
}

/* The CPU time that one sample stands for; 0 if it cannot be known. */
static uint64_t time_of_sample(const struct perf_event_attr *attr)
{
	if (!attr->freq)
		return is_timer(attr) ? attr->sample_period : 0;

	bool follows_time =
		is_timer(attr) ||
		event_is_cycles(&(struct event){ .type = attr->type, .config = attr->config });

	return follows_time && attr->sample_freq ? SECOND / attr->sample_freq : 0;
}

static const char *mode_of(const struct perf_header *header)
{
	struct event_list list = { 0 };

	vec_for_each(event, &header->events)
		if (list.count < MAX_EVENTS)
			list.events[list.count++] = (struct event){ .type = event->attr.type,
								    .config = event->attr.config };
	return event_list_mode(&list);
}

static void add_notes(struct intervals *intervals, uint64_t duration)
{
	const struct perf_event *event =
		&intervals->header->events.items[intervals->main_event - 1];

	intervals->notes.mode = mode_of(intervals->header);
	intervals->notes.main_event = event->name;
	intervals->notes.rate = event->attr.freq ? event->attr.sample_freq : 0;
	builder_add_notes(intervals->builder, &intervals->notes, duration);
}

/*
 * perf knows no boot ID, so each recording counts as a boot that began with its first sample. The
 * last interval's offset holds for all: that puts the last sample at the time of the file.
 */
static void place_in_time(const struct intervals *intervals, struct span *span)
{
	const struct perf_header *header = intervals->header;
	uint64_t known = header->wall_offset + intervals->origin;

	text_copy(span->board, sizeof(span->board), *header->host ? header->host : "unknown");
	memcpy(span->boot_id, &intervals->origin, sizeof(intervals->origin));
	for (size_t i = 0; span->board[i]; i++)
		span->boot_id[8 + i % 8] ^= (uint8_t)span->board[i];
	if (header->has_wall_clock && known < INT64_MAX / 2)
		span->wall_offset = (int64_t)known;
	else
		span->wall_offset = (header->written_at ?: clock_ns(CLOCK_REALTIME)) - span->end;
}

static struct load load_of(const struct intervals *intervals, const struct span *span)
{
	struct load load = { .start = span->start, .end = span->end };

	load.capacity =
		(uint64_t)(span->end - span->start) * MIN(intervals->header->cpu_count, MAX_CPUS);
	load.busy = MIN(intervals->busy, load.capacity);
	return load;
}

static bool close_interval(struct intervals *intervals, int64_t end, struct error *error)
{
	CLEANUP(span_free) struct span span = { .start = intervals->start, .end = end };
	CLEANUP(buffer_free) struct buffer record = { 0 };
	struct load load = load_of(intervals, &span);

	place_in_time(intervals, &span);
	add_notes(intervals, (uint64_t)(end - span.start));

	CLEANUP(profile_freep) struct profile *profile = builder_take(intervals->builder, &load);

	if (!intervals->codec)
		intervals->codec = record_codec_new();
	if (!intervals->codec || !profile || (load.busy && !vec_push(&span.loads, load)))
		return fail_memory(error);
	record_encode_interval(intervals->codec, &span, profile, &record);
	intervals->start = end;
	intervals->busy = 0;
	if (record.failed)
		return fail_memory(error);
	return intervals->sink.take(intervals->sink.context, &record, error);
}

bool intervals_advance(struct intervals *intervals, uint64_t time, struct error *error)
{
	if (!intervals->main_event) {
		intervals->origin = time;
		return true;
	}
	if (time > intervals->origin)
		intervals->now =
			MAX(intervals->now, (int64_t)MIN(time - intervals->origin, MAX_DURATION));

	int64_t elapsed = intervals->now - intervals->start;

	/* Time with no samples goes with the interval before it, so that durations add up. */
	if (elapsed >= intervals->length)
		return close_interval(intervals, intervals->now - elapsed % intervals->length,
				      error);
	return builder_entries(intervals->builder) <= MAX_INTERVAL_ENTRIES ||
	       close_interval(intervals, intervals->now, error);
}

void intervals_count(struct intervals *intervals, const struct perf_event *event, struct row row,
		     uint64_t weight, bool is_idle)
{
	size_t number = (size_t)(event - intervals->header->events.items) + 1;

	if (!intervals->main_event || number < intervals->main_event) {
		intervals->main_event = number;
		intervals->busy = 0;
	}
	if (number == intervals->main_event && !is_idle)
		intervals->busy += time_of_sample(&event->attr);
	builder_count(intervals->builder, row, event->name, amount_of(1, weight));
}

bool intervals_finish(struct intervals *intervals, struct error *error)
{
	return close_interval(intervals, intervals->now + 1, error);
}

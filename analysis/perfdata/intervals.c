#include "perfdata/intervals.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"

#define MAX_INTERVAL_ENTRIES 200000
#define MAX_DURATION (3650 * DAY)
#define MAX_CPUS 8192

void intervals_add_caveat(struct intervals *intervals, const char *caveat)
{
	for (size_t i = 0; i < MAX_CAVEATS; i++) {
		if (!intervals->caveats[i] || intervals->caveats[i] == caveat) {
			intervals->caveats[i] = caveat;
			return;
		}
	}
}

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

static const char *mode_of(const struct perf_event_attr *attr)
{
	if (is_timer(attr))
		return "timer";
	return attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT ? "software"
										      : "hardware";
}

static void add_facts(const struct intervals *intervals, const struct perf_event *event,
		      uint64_t duration)
{
	struct profile *profile = intervals->maker->profile;
	char rate[24];

	snprintf(rate, sizeof(rate), "%" PRIu64, (uint64_t)event->attr.sample_freq);
	profile_add_fact(profile, FACT_DURATION, "", duration);
	profile_add_fact(profile, FACT_MODE, mode_of(&event->attr), duration);
	profile_add_fact(profile, FACT_EVENT, event->name, duration);
	if (event->attr.freq)
		profile_add_fact(profile, FACT_RATE, rate, duration);
	for (size_t i = 0; i < MAX_CAVEATS && intervals->caveats[i]; i++)
		profile_add_fact(profile, FACT_CAVEAT, intervals->caveats[i], duration);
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

static bool add_load(const struct intervals *intervals, struct span *span)
{
	struct load load = { .start = span->start,
			     .end = span->end,
			     .capacity = (uint64_t)(span->end - span->start) *
					 MIN(intervals->header->cpu_count, MAX_CPUS) };

	load.busy = MIN(intervals->busy, load.capacity);
	load_find_consumers(&load, intervals->maker->profile);
	return !load.busy || vec_push(&span->loads, load);
}

static bool close_interval(struct intervals *intervals, int64_t end, struct error *error)
{
	struct stack_maker *maker = intervals->maker;
	CLEANUP(span_free) struct span span = { .start = intervals->start, .end = end };
	CLEANUP(buffer_free) struct buffer record = { 0 };

	place_in_time(intervals, &span);
	add_facts(intervals, &intervals->header->events.items[intervals->main_event - 1],
		  (uint64_t)(end - span.start));
	used_images_release(&maker->used_images, maker->profile);
	if (!intervals->codec)
		intervals->codec = record_codec_new();
	if (!intervals->codec || !add_load(intervals, &span) || profile_failed(maker->profile))
		return fail_memory(error);
	record_encode_interval(intervals->codec, &span, maker->profile, &record);
	profile_free(maker->profile);
	maker->profile = profile_new();
	maker->generation++;
	intervals->start = end;
	intervals->busy = 0;
	if (record.failed || !maker->profile)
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
	return profile_entries(intervals->maker->profile) <= MAX_INTERVAL_ENTRIES ||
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
	row.event = profile_add_string(intervals->maker->profile, event->name);
	profile_add_amount(intervals->maker->profile, row, (struct amount){ 1, weight });
}

bool intervals_finish(struct intervals *intervals, struct error *error)
{
	return close_interval(intervals, intervals->now + 1, error);
}

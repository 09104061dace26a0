#include "history.h"

#include <inttypes.h>

#include "base/text.h"
#include "profile/merge.h"

#define SLICE_LENGTH SECOND
/* About 2 MiB. */
#define MAX_INTERVAL_ENTRIES 60000
#define MIN_WARNING_DISTANCE (10 * MINUTE)

static void add_to_totals(struct history *history, const struct profile *slice)
{
	struct history_totals *totals = &history->totals;
	uint64_t lost = profile_fact_sum(slice, FACT_LOST), gap = profile_fact_sum(slice, FACT_GAP);
	int64_t now = clock_ns(CLOCK_MONOTONIC);

	totals->samples += profile_total(slice, NULL).samples;
	totals->throttled += profile_fact_sum(slice, FACT_THROTTLED);
	totals->dropped += profile_fact_sum(slice, FACT_DROPPED);
	totals->lost += lost;
	totals->gap += gap;
	if ((!lost && !gap) ||
	    (history->warned_at && now - history->warned_at < MIN_WARNING_DISTANCE))
		return;
	history->warned_at = now;
	if (lost)
		notice(&history->notices,
		       "%" PRIu64 " records were lost; 'carom status' keeps the count", lost);
	else
		notice(&history->notices,
		       "a busy core stopped giving samples and was re-armed; 'carom status' keeps the count");
}

/* The archive syncs when the next interval would come too late for that. */
static void submit(struct history *history, int64_t next_length)
{
	if (!history->profile)
		return;
	archiver_submit(history->archiver,
			(struct archive_job){ .span = history->span,
					      .profile = TAKE(history->profile),
					      .next_length = next_length,
					      .cap = history->config->max_size });
	history->span = (struct span){ 0 };
}

void history_name_span(const struct history *history, struct span *span)
{
	if (*history->config->board)
		text_copy(span->board, sizeof(span->board), history->config->board);
	if (*history->config->firmware)
		text_copy(span->firmware, sizeof(span->firmware), history->config->firmware);
	text_copy(span->phase, sizeof(span->phase), history->phase);
}

void history_take_slice(struct history *history, struct recorder *recorder)
{
	CLEANUP(span_free) struct span span = { 0 };
	CLEANUP(profile_freep) struct profile *slice = recorder_take(recorder, &span);
	CLEANUP(buffer_free) struct buffer record = { 0 };

	history_name_span(history, &span);
	history->slice_hook.take(history->slice_hook.context, recorder, &span, slice);
	if (!slice)
		return;
	add_to_totals(history, slice);
	if (server_has_watchers(history->server)) {
		record_encode_interval(history->codec, &span, slice, &record);
		server_broadcast(history->server, &record);
	}
	if (!history->profile) {
		history->profile = TAKE(slice);
		history->span = span;
		span = (struct span){ 0 };
	} else if (!profile_merge(history->profile, slice, NULL) ||
		   !span_extend(&history->span, &span)) {
		history->totals.dropped += profile_total(slice, NULL).samples;
		submit(history, history->config->interval);
	}
}

void history_put_open_interval(struct history *history, struct recorder *recorder,
			       struct buffer *out)
{
	history_take_slice(history, recorder);
	if (!archiver_catch_up(history->archiver))
		return;
	if (history->profile)
		record_encode_interval(history->codec, &history->span, history->profile, out);
	record_encode_end(history->codec, out);
}

void history_end_interval(struct history *history, struct recorder *recorder)
{
	history_take_slice(history, recorder);
	submit(history, history->config->interval);
	history_restart_interval(history);
}

void history_sync_now(struct history *history, struct recorder *recorder)
{
	history_take_slice(history, recorder);
	submit(history, DAY);
	history_restart_interval(history);
}

void history_restart_interval(struct history *history)
{
	history->interval_end = clock_ns(CLOCK_MONOTONIC) + history->config->interval;
}

int64_t history_advance(struct history *history, struct recorder *recorder, int64_t now)
{
	size_t entries = recorder_entries(recorder) +
			 (history->profile ? profile_entries(history->profile) : 0);
	bool is_watched = server_has_watchers(history->server);

	if (!history->interval_end)
		history->interval_end = now + history->config->interval;
	if (now >= history->interval_end || entries > MAX_INTERVAL_ENTRIES ||
	    recorder_has_slept(recorder))
		history_end_interval(history, recorder);
	else if (is_watched && now >= history->slice_end)
		history_take_slice(history, recorder);
	else
		return is_watched ? MIN(history->slice_end, history->interval_end)
				  : history->interval_end;
	history->slice_end = now + SLICE_LENGTH;
	return MIN(history->slice_end, history->interval_end);
}

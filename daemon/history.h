/* Cuts what the recorder samples into intervals for the store, and into slices for watchers. */
#pragma once

#include "archiver.h"
#include "config.h"
#include "recorder/recorder.h"
#include "server.h"

/* Since the daemon started. */
struct history_totals {
	uint64_t samples, lost, throttled, dropped, gap;
};

/* Sees each slice first, while it has its times. `slice` is NULL if it was lost. */
struct slice_hook {
	void (*take)(void *context, const struct recorder *recorder, const struct span *span,
		     struct profile *slice);
	void *context;
};

struct history {
	const struct config *config;
	struct notices notices;
	struct archiver *archiver;
	struct server *server;
	struct record_codec *codec;
	char phase[SPAN_NAME_SIZE];
	struct history_totals totals;
	struct slice_hook slice_hook;

	struct profile *profile; /* the open interval's slices so far, or NULL */
	struct span span;
	int64_t interval_end, slice_end, warned_at;
};

/* Ends slices and intervals that are due, and returns when the next one is. */
int64_t history_advance(struct history *history, struct recorder *recorder, int64_t now);
/* Moves what was sampled so far into the open interval and the totals. */
void history_take_slice(struct history *history, struct recorder *recorder);
/* Appends the records of a pack; none while earlier intervals are on their way to the store. */
void history_put_open_interval(struct history *history, struct recorder *recorder,
			       struct buffer *out);
void history_end_interval(struct history *history, struct recorder *recorder);
/* After new settings: counts the open interval from now. */
void history_restart_interval(struct history *history);
/* Ends the interval, and has all so far synced. */
void history_sync_now(struct history *history, struct recorder *recorder);
/* Gives it the board and the phase. */
void history_name_span(const struct history *history, struct span *span);

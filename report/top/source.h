/* Where top's samples come from. A live source keeps only those of the last few seconds. */
#pragma once

#include "cli/input.h"
#include "recorder/recorder.h"
#include "view/vitals_summary.h"

enum source_kind {
	SOURCE_SERVICE,
	SOURCE_RECORDER,
	SOURCE_STORES,
};

struct source_options {
	enum source_kind kind;
	const char *socket; /* if it is given, a missing service is an error */
	struct sampling_request sampling;
	int64_t window;
};

struct slice {
	struct profile *profile;
	int64_t taken_at;
};

/* Since the start, so that they are still seen when the window has moved on. */
struct losses {
	uint64_t lost, throttled, dropped;
};

/* Zero it and set `socket_fd` to -1, then call source_open(). */
struct top_source {
	struct source_options options;
	struct input *input;
	struct losses losses;
	struct error problem; /* why no samples arrive, if its message is not empty */

	VEC(struct slice) slices;
	struct span span;     /* of the newest */
	int64_t due;	      /* the next slice, or the next try to connect */
	struct growth growth; /* since top was started */
	struct recorder *recorder;
	bool has_waits;
	struct record_codec *codec;
	int socket_fd;
};

struct core_load {
	unsigned cpu;
	double percent;
};

/* What is on the screen. It stays as it is while the source goes on. */
struct snapshot {
	struct profile *profile;
	VEC(struct core_load) cores;
	struct vitals vitals; /* the newest, or of all the stores' period */
	struct growers growers;
	int64_t start, end; /* on the wall clock; `start` only for stores */
	char board[SPAN_NAME_SIZE], phase[SPAN_NAME_SIZE];
};

/* Remarks go to the notices of the input's symbol options. */
bool source_open(struct top_source *source, const struct source_options *options,
		 struct input *input, struct error *error);
void source_free(struct top_source *source);
/* Starts to record waits if `shown` has none. Gives NULL, or says why it cannot. */
const char *source_watch_waits(struct top_source *source, const struct profile *shown);
/* The time by which source_advance() is wanted, at the latest. */
int64_t source_due(const struct top_source *source);
/* To wait on, or -1. */
int source_fd(const struct top_source *source);
/* Call it several times a second. True if there is something new to show. */
bool source_advance(struct top_source *source, bool is_readable);

/* Replaces the contents of `snapshot`. Stores are read by this call. */
bool source_snapshot(struct top_source *source, struct snapshot *snapshot, struct error *error);
void snapshot_free(struct snapshot *snapshot);

/* Reads a store, also while it is being written. */
#pragma once

#include "profile/merge.h"
#include "store/folder.h"

/* Told, at each record, what part of a store has been read: from 0 to 1. */
struct store_progress {
	void (*advance)(void *context, double part);
	void *context;
};

struct store_query {
	struct store_progress progress; /* optional */
	int64_t since, until; /* wall clock; an interval that overlaps them is taken whole */
	struct selection selection;
	/* For store_read(), as in merge_options. Labels multiply the rows, so views drop those they
	 * can. */
	const char *only_label;
	bool is_for_counters; /* visits the records of counters instead of the intervals */
};

#define STORE_QUERY_ALL ((struct store_query){ .since = INT64_MIN, .until = INT64_MAX })

/* What reading met. Zero it first; it adds up over stores. */
struct store_findings {
	size_t intervals;   /* that matched */
	int64_t start, end; /* of those, on the wall clock */
	size_t stored_intervals;
	int64_t stored_start, stored_end;
	size_t damaged;	    /* records that could not be read */
	size_t interrupted; /* recordings that ended without closing their last interval */
	int64_t expired;    /* matching time whose stacks have expired */
	bool still_recording;
	uint64_t bytes;
};

/* The segments of a store's folder, or of a pack. */
bool store_list(const char *path, struct store_folder *folder, struct error *error);

/*
 * Calls `visit` for each matching interval, oldest first. The span's wall_offset is the last one
 * seen in its boot, so that a clock that was set late dates the time before it too.
 */
bool store_visit(const char *path, const struct store_query *query,
		 bool (*visit)(void *context, struct segment_cursor *cursor, struct error *error),
		 void *context, struct store_findings *findings, struct error *error);

/* For a visitor: adds its interval to `profile`, with the span's board and phase as labels. */
bool store_merge_interval(struct segment_cursor *cursor, struct profile *profile,
			  const struct merge_options *options, struct store_findings *findings,
			  struct error *error);
/* Its two steps. The first counts the interval in the findings if its stacks are gone. */
bool store_has_expired(const struct segment_cursor *cursor, struct store_findings *findings);
bool store_merge_body(struct record_codec *codec, struct reader body, struct profile *profile,
		      const struct merge_options *options, size_t *damaged, struct error *error);

/* Adds the matching samples to `profile`, on several cores if there are many. */
bool store_read(const char *path, const struct store_query *query, struct profile *profile,
		struct store_findings *findings, struct error *error);

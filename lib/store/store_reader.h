/* Reads stores, also while they are being written. */
#pragma once

#include "profile/merge.h"
#include "store/catalog.h"
#include "store/folder.h"

/* Told, at each record, what part of the stores has been read: from 0 to 1. */
struct store_progress {
	void (*advance)(void *context, double part);
	void *context;
};

/* Which boots to take, by their numbers; see struct boot_place. A zeroed one takes all. */
struct boot_choice {
	int32_t newest;
	bool is_only; /* none before that one */
	/* The period counts back, so a boot that the clock does not tell from a later one is left
	 * out. */
	bool counts_back;
	bool counts_from_now;
};

/* See landmark_choose(). A zeroed one takes the history. */
struct snapshot_choice {
	uint32_t number;
	size_t store;
	int64_t end;
};

/* Gives each interval that store_read() takes, in turn, a value for the label LABEL_SLICE. */
struct store_slicer {
	const char *(*slice_of)(void *context, const struct segment_cursor *cursor);
	void *context;
};

struct store_query {
	struct store_progress progress; /* optional */
	int64_t since, until; /* wall clock; an interval is cut to them only if it is timed */
	struct boot_choice boots;
	struct selection selection;
	/* For store_read(), as in merge_options. Labels multiply the rows, so views drop those they
	 * can. */
	const char *only_label, *dropped_labels;
	struct store_slicer slicer; /* optional */
	bool is_for_counters;	    /* visits the records of counters instead of the intervals */
	bool is_for_landmarks;	    /* or all snapshots, whole, and the ends of boots */
	struct snapshot_choice snapshot;
	bool visits_held; /* see struct store_set */
	bool keeps_times; /* for store_read(), which puts them on the wall clock */
};

#define STORE_QUERY_ALL ((struct store_query){ .since = INT64_MIN, .until = INT64_MAX })

/* What reading met. Zero it first; it adds up over readings. */
struct store_findings {
	size_t intervals;     /* that matched */
	int64_t start, end;   /* of those, on the wall clock */
	int64_t since, until; /* what was asked for */
	size_t stored_intervals;
	int64_t stored_start, stored_end;
	size_t damaged;			  /* places and records that could not be read */
	size_t interrupted;		  /* segments that end without having been closed */
	int64_t interrupted_at;		  /* the end of what could be read of the last of those */
	int64_t expired;		  /* matching time whose stacks have expired */
	size_t repeated, partly_repeated; /* intervals that an earlier store had given */
	bool mixes_boots;		  /* it took boots that the clock does not tell apart */
	bool leaves_out_boots;		  /* for that reason */
	bool still_recording;
	size_t timed_intervals;
	uint64_t bytes;
};

/* Stores that are read as one. Zero it, then set the first group. */
struct store_set {
	const char *const *paths;
	size_t count;
	size_t held; /* so many of the first are not visited, but what they have is not given again
		      */
	char (*boards)[SPAN_NAME_SIZE]; /* a new name for the board of each other store, or NULL */
	bool keeps_repeats;
	bool has_open_interval; /* the last store has what a writer has not yet written */

	bool has_catalog;
	struct catalog catalog;
};

typedef bool store_visitor(void *context, struct segment_cursor *cursor, struct error *error);

/* The segments of a store's folder, or of a pack. */
bool store_list(const char *path, struct store_folder *folder, struct error *error);
/* Whether the query takes the time and the boot of the cursor's record. */
bool store_query_takes_time(const struct store_query *query, const struct segment_cursor *cursor);

void store_set_free(struct store_set *set);
/*
 * Calls `visit` for each matching interval, store by store and oldest first. The span's wall_offset
 * is the one that the catalog believes.
 */
bool store_set_visit(struct store_set *set, const struct store_query *query, store_visitor *visit,
		     void *context, struct store_findings *findings, struct error *error);
/* Adds the matching samples to `profile`, on several cores if there are many. */
bool store_set_read(struct store_set *set, const struct store_query *query, struct profile *profile,
		    struct store_findings *findings, struct error *error);
/* The same two for one store. */
bool store_visit(const char *path, const struct store_query *query, store_visitor *visit,
		 void *context, struct store_findings *findings, struct error *error);
bool store_read(const char *path, const struct store_query *query, struct profile *profile,
		struct store_findings *findings, struct error *error);

/* For a visitor: adds its interval to `profile`, with the span's board and phase as labels. */
bool store_merge_interval(struct segment_cursor *cursor, struct profile *profile,
			  const struct merge_options *options, struct store_findings *findings,
			  struct error *error);
/* Counts the interval in the findings if its stacks are gone. */
bool store_has_expired(const struct segment_cursor *cursor, struct store_findings *findings);

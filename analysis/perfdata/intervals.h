/* Cuts the imported samples into the intervals of a store, each with its facts and its load. */
#pragma once

#include "perfdata/header.h"
#include "recorder/stacks.h"
#include "store/record.h"

#define MAX_CAVEATS 8

struct interval_sink {
	/* `record` is for store_writer_append(). */
	bool (*take)(void *context, const struct buffer *record, struct error *error);
	void *context;
};

/* Zero it, set the first four members, and give the maker a profile and a generation. */
struct intervals {
	const struct perf_header *header;
	struct stack_maker *maker;
	struct interval_sink sink;
	int64_t length;

	struct record_codec *codec;
	const char *caveats[MAX_CAVEATS];
	size_t main_event; /* the first of the header's that has samples, plus 1 */
	uint64_t origin;   /* the time of the first sample */
	int64_t start, now;
	uint64_t busy;
};

/* The text must be a constant. It holds from the open interval on. */
void intervals_add_caveat(struct intervals *intervals, const char *caveat);
/* Call it before adding a sample of that time to the maker's profile, which it may replace. */
bool intervals_advance(struct intervals *intervals, uint64_t time, struct error *error);
void intervals_count(struct intervals *intervals, const struct perf_event *event, struct row row,
		     uint64_t weight, bool is_idle);
bool intervals_finish(struct intervals *intervals, struct error *error);

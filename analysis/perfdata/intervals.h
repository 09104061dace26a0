/* Cuts the imported samples into the intervals of a store, each with its facts and its load. */
#pragma once

#include "perfdata/header.h"
#include "recorder/builder.h"
#include "store/record.h"

struct interval_sink {
	/* `record` is for store_writer_append(). */
	bool (*take)(void *context, const struct buffer *record, struct error *error);
	void *context;
};

/* Zero it, then set the first four members. */
struct intervals {
	const struct perf_header *header;
	struct builder *builder;
	struct interval_sink sink;
	int64_t length;

	struct record_codec *codec;
	struct sampling_notes notes; /* a caveat holds from the open interval on */
	size_t main_event;	     /* the first of the header's that has samples, plus 1 */
	uint64_t origin;	     /* the time of the first sample */
	int64_t start, now;
	uint64_t busy;
};

/* Call it before giving the builder a sample of that time. */
bool intervals_advance(struct intervals *intervals, uint64_t time, struct error *error);
void intervals_count(struct intervals *intervals, const struct perf_event *event, struct row row,
		     uint64_t weight, bool is_idle);
bool intervals_finish(struct intervals *intervals, struct error *error);

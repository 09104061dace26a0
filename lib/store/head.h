/* The head of a record, before compression: what it is, and of where and when. */
#pragma once

#include "base/reader.h"
#include "profile/span.h"

/* Readers skip other types, and roll-ups keep them. */
enum record_type {
	RECORD_INTERVAL = 1, /* the body is a profile, or absent once the stacks have expired */
	RECORD_END = 2,	     /* the segment was closed in good order */
	RECORD_COUNTS = 3,   /* instrumentation counts since the last reading */
	RECORD_COUNTER_TOTAL = 4,
	RECORD_SNAPSHOT = 5, /* like an interval, but it repeats the time of some */
	RECORD_BOOT_END = 6,
};

static inline bool record_is_of_counters(uint64_t type)
{
	return type == RECORD_COUNTS || type == RECORD_COUNTER_TOTAL;
}

static inline bool record_is_landmark(uint64_t type)
{
	return type == RECORD_SNAPSHOT || type == RECORD_BOOT_END;
}

struct record_kind {
	uint64_t type;
	uint32_t link; /* its place in a chain, from 1; 0 if it stands alone */
	bool is_timed; /* its body has the time of each sample */
};

/* Appends to `head`, which notes any failure. */
void head_encode(struct record_kind kind, const struct span *span, struct buffer *head);
/* Replaces the contents of `span` if the type has one. False if it is malformed. */
bool head_decode(struct reader head, struct record_kind *kind, struct span *span);

/* The tracepoint that tells who woke a thread, on kernels that have it. */
#pragma once

#include "base/reader.h"

struct wake_event {
	uint64_t id;
	size_t tid_offset; /* of the woken thread, in a sample's raw data */
};

struct wake {
	uint32_t tid;
	uint32_t waker_tid; /* 0 for an interrupt, whichever thread it broke into */
};

/* False without tracefs, or without the right to read it. */
bool wake_event_find(struct wake_event *event);
/* `running_tid` is the thread of the sample. */
bool wake_event_parse(const struct wake_event *event, struct reader raw, uint32_t running_tid,
		      struct wake *wake);

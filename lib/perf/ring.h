/* The kernel's ring of records for one CPU. */
#pragma once

#include <linux/perf_event.h>

#include "base/buffer.h"
#include "base/reader.h"

struct ring {
	struct perf_event_mmap_page *control; /* NULL while it is not mapped */
	const uint8_t *data;
	size_t size;
	uint64_t head, tail;
	size_t record_size;    /* of the record that ring_peek() gave */
	struct buffer wrapped; /* a copy of it, if it lies across the end */
};

/* `size` is a power of two, and at least a page. Sets errno on failure. */
bool ring_map(struct ring *ring, int fd, size_t size);
void ring_unmap(struct ring *ring);
/* Makes visible what the kernel has written so far. */
void ring_refresh(struct ring *ring);

static inline size_t ring_room(const struct ring *ring)
{
	return ring->size - (uint32_t)(ring->head - ring->tail);
}

/* The oldest visible record with its header, valid until ring_consume(). Empty if there is none. */
struct reader ring_peek(struct ring *ring);
void ring_consume(struct ring *ring);
/* All visible bytes up to the end of the ring, which may cut a record. */
struct reader ring_peek_run(const struct ring *ring);
/* `size` must end at the end of a record. */
void ring_consume_run(struct ring *ring, size_t size);

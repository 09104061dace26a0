#include "perf/ring.h"

#include <sys/mman.h>

#include "perf/kernel.h"

/* After one of these, the processor finds the next by itself. */
#define SMALL_RECORD 128

bool ring_map(struct ring *ring, int fd, size_t size)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	uint8_t *base = perf_map(fd, page + size);

	if (!base)
		return false;
	*ring = (struct ring){ .control = (void *)base, .data = base + page, .size = size };
	return true;
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, (size_t)(ring->data - (uint8_t *)ring->control) + ring->size);
	buffer_free(&ring->wrapped);
	*ring = (struct ring){ 0 };
}

void ring_refresh(struct ring *ring)
{
	/* A 32-bit kernel's position wraps at 2^32, so all distances are taken in 32 bits. */
	if (ring->control)
		ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

/* Sizes are meant to be multiples of 8, but a stack copy that ends at TASK_SIZE is cut anywhere. */
static size_t next_record_size(const struct ring *ring, size_t start, uint32_t available)
{
	struct perf_event_header header;
	size_t before_end = MIN(sizeof(header), ring->size - start);

	memcpy(&header, ring->data + start, before_end);
	memcpy((uint8_t *)&header + before_end, ring->data, sizeof(header) - before_end);
	return header.size >= sizeof(header) && header.size <= available ? header.size : available;
}

/* The next record is mostly as long as this one. Another core wrote it, and both ends are read. */
static void prefetch_next(const struct ring *ring, size_t start)
{
	size_t next = start + ring->record_size;

	for (size_t at = 0; at < 512; at += 64)
		__builtin_prefetch(ring->data + ((next + at) & (ring->size - 1)));
	__builtin_prefetch(ring->data + ((next + ring->record_size - 1) & (ring->size - 1)));
}

struct reader ring_peek(struct ring *ring)
{
	uint32_t available = (uint32_t)(ring->head - ring->tail);
	size_t start = (size_t)ring->tail & (ring->size - 1);

	if (available < sizeof(struct perf_event_header))
		return reader_of(NULL, 0);
	ring->record_size = next_record_size(ring, start, available);
	if (ring->record_size > SMALL_RECORD)
		prefetch_next(ring, start);
	if (start + ring->record_size <= ring->size)
		return reader_of(ring->data + start, ring->record_size);

	ring->wrapped.count = 0;
	ring->wrapped.failed = false;
	buffer_bytes(&ring->wrapped, ring->data + start, ring->size - start);
	buffer_bytes(&ring->wrapped, ring->data, ring->record_size - (ring->size - start));
	/* Without memory for the copy, the first part is given; it then fails to parse. */
	return ring->wrapped.failed ? reader_of(ring->data + start, ring->size - start)
				    : reader_of(ring->wrapped.items, ring->wrapped.count);
}

void ring_consume(struct ring *ring)
{
	ring->tail += ring->record_size;
	ring->record_size = 0;
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}

struct reader ring_peek_run(const struct ring *ring)
{
	size_t start = (size_t)ring->tail & (ring->size - 1);

	return reader_of(ring->data + start,
			 MIN((uint32_t)(ring->head - ring->tail), ring->size - start));
}

void ring_consume_run(struct ring *ring, size_t size)
{
	ring->record_size = size;
	ring_consume(ring);
}

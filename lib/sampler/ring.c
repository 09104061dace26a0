#include "sampler/ring.h"

#include <sys/mman.h>

bool ring_map(struct ring *ring, int fd, size_t size)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	uint8_t *base = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (base == MAP_FAILED)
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

struct reader ring_peek(struct ring *ring)
{
	uint32_t available = (uint32_t)(ring->head - ring->tail);
	size_t start = (size_t)ring->tail & (ring->size - 1);
	struct perf_event_header header;

	if (available < sizeof(header))
		return reader_of(NULL, 0);
	/* Records are multiples of 8 bytes, so a header never wraps. */
	memcpy(&header, ring->data + start, sizeof(header));
	ring->record_size = header.size && header.size % 8 == 0 && header.size <= available
				    ? header.size
				    : available;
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

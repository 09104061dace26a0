#include "base/partial_copy.h"

#include <limits.h>
#include <string.h>
#include <sys/mman.h>

/* Addresses run out too, on a 32-bit machine. So many of them count as a byte of memory. */
#define ADDRESSES_PER_BYTE 128

bool partial_copy_reserve(struct partial_copy *copy, uint64_t bytes)
{
	if (bytes > INT32_MAX || !byte_source_reserve(&copy->source, (int64_t)bytes))
		return false;
	copy->reserved += (int64_t)bytes;
	return true;
}

static bool map_addresses(struct partial_copy *copy)
{
	uint64_t size = copy->source.size;

	if (!size || size > SIZE_MAX / 2 || !partial_copy_reserve(copy, size / ADDRESSES_PER_BYTE))
		return false;
	copy->is_present = calloc((size_t)(size / copy->page_size / CHAR_BIT) + 1, 1);
	if (!copy->is_present)
		return false;

	/* Only writable pages count against a strict limit on committed memory. */
	void *bytes = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (bytes == MAP_FAILED)
		return false;
	copy->bytes = bytes;
	return true;
}

bool partial_copy_begin(struct partial_copy *copy, struct byte_source source)
{
	*copy = (struct partial_copy){ .source = source,
				       .page_size = (size_t)sysconf(_SC_PAGESIZE) };
	if (map_addresses(copy))
		return true;
	partial_copy_free(copy);
	return false;
}

void partial_copy_free(struct partial_copy *copy)
{
	if (copy->bytes)
		munmap(copy->bytes, (size_t)copy->source.size);
	free(copy->is_present);
	if (copy->reserved)
		byte_source_reserve(&copy->source, -copy->reserved);
	*copy = (struct partial_copy){ 0 };
}

static bool has_page(const struct partial_copy *copy, size_t page)
{
	return copy->is_present[page / CHAR_BIT] >> page % CHAR_BIT & 1;
}

static bool load_pages(struct partial_copy *copy, size_t first, size_t end)
{
	size_t start = first * copy->page_size, room = (end - first) * copy->page_size;
	size_t size = (size_t)MIN(room, copy->source.size - start);

	if (!partial_copy_reserve(copy, room))
		return false;
	if (mprotect(copy->bytes + start, room, PROT_READ | PROT_WRITE) < 0 ||
	    !copy->source.read(copy->source.context, start, copy->bytes + start, size)) {
		madvise(copy->bytes + start, room, MADV_DONTNEED);
		byte_source_reserve(&copy->source, -(int64_t)room);
		copy->reserved -= (int64_t)room;
		return false;
	}
	for (size_t page = first; page < end; page++)
		copy->is_present[page / CHAR_BIT] |= 1U << page % CHAR_BIT;
	return true;
}

bool partial_copy_load(struct partial_copy *copy, uint64_t offset, uint64_t size)
{
	if (offset >= copy->source.size || !size)
		return true;
	size = MIN(size, copy->source.size - offset);

	size_t last = (size_t)(offset + size - 1) / copy->page_size;

	for (size_t first = (size_t)offset / copy->page_size, end; first <= last; first = end + 1) {
		for (end = first; end <= last && !has_page(copy, end);)
			end++;
		if (end > first && !load_pages(copy, first, end))
			return false;
	}
	return true;
}

bool partial_copy_read(const struct partial_copy *copy, uint64_t offset, void *bytes, size_t size)
{
	if (!copy->bytes || offset >= copy->source.size || size > copy->source.size - offset)
		return false;
	for (size_t page = (size_t)offset / copy->page_size; page * copy->page_size < offset + size;
	     page++)
		if (!has_page(copy, page))
			return false;
	memcpy(bytes, copy->bytes + offset, size);
	return true;
}

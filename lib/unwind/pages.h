/* Random access to files through one cache of fixed size, so that no file is held in memory. */
#pragma once

#include "base/reader.h"

enum {
	PAGE_BYTES = 1024,
	PAGE_SET_BITS = 6,
	PAGE_WAYS = 4,
};

struct page_label {
	uint64_t serial, start;
	uint32_t size, last_use;
};

#define VIEW_READ_FAILED SIZE_MAX

/* A zeroed one is empty. */
struct pages {
	uint32_t clock;
	/* Of reads. What was worked out while this rose may be wrong, and must not be kept. */
	uint32_t failures;
	struct page_label labels[1 << PAGE_SET_BITS][PAGE_WAYS];
	uint8_t bytes[1 << PAGE_SET_BITS][PAGE_WAYS][PAGE_BYTES];
};

/* One file. A view remembers its last page, so only one may be in use at a time. */
struct view {
	struct pages *pages;
	uint64_t serial; /* tells files apart; never 0 and never reused */
	/* How many bytes there are, or VIEW_READ_FAILED. */
	size_t (*read)(const void *file, uint64_t offset, void *bytes, size_t size);
	const void *file;

	const uint8_t *page;
	uint64_t page_start;
	uint32_t page_size;
};

/* False unless all the bytes exist. */
bool view_read(struct view *view, uint64_t offset, void *bytes, size_t size);
uint32_t view_integer_elsewhere(struct view *view, uint64_t offset, size_t size);

/* A little-endian integer of up to 4 bytes; 0 outside the file. */
static inline uint32_t view_integer(struct view *view, uint64_t offset, size_t size)
{
	uint64_t inside = offset - view->page_start;
	uint32_t value = 0;

	if (inside < view->page_size && (uint32_t)inside + size <= view->page_size) {
		memcpy(&value, view->page + inside, size);
		return le32toh(value);
	}
	return view_integer_elsewhere(view, offset, size);
}

static inline uint16_t view_u16(struct view *view, uint64_t offset)
{
	return (uint16_t)view_integer(view, offset, 2);
}

static inline uint32_t view_u32(struct view *view, uint64_t offset)
{
	return view_integer(view, offset, 4);
}

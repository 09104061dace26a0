#include "unwind/pages.h"

static struct page_label fetch(struct view *view, uint64_t start, uint8_t bytes[PAGE_BYTES])
{
	size_t size = view->read(view->file, start, bytes, PAGE_BYTES);

	if (size != VIEW_READ_FAILED)
		return (struct page_label){ .serial = view->serial,
					    .start = start,
					    .size = (uint32_t)size };
	view->pages->failures++;
	return (struct page_label){ 0 };
}

static void turn_to(struct view *view, uint64_t start)
{
	struct pages *pages = view->pages;
	uint32_t hash =
		((uint32_t)(start / PAGE_BYTES) ^ (uint32_t)view->serial << 16) * 0x9e3779b1;
	uint32_t set = hash >> (32 - PAGE_SET_BITS), now = ++pages->clock;
	struct page_label *labels = pages->labels[set];
	size_t way = 0, oldest = 0;

	for (; way < PAGE_WAYS; way++) {
		if (labels[way].serial == view->serial && labels[way].start == start)
			break;
		if (now - labels[way].last_use > now - labels[oldest].last_use)
			oldest = way;
	}
	if (way == PAGE_WAYS) {
		way = oldest;
		labels[way] = fetch(view, start, pages->bytes[set][way]);
	}
	/* The place of a page that failed is the first to be taken again. */
	labels[way].last_use = labels[way].serial ? now : now - INT32_MAX;
	view->page = pages->bytes[set][way];
	view->page_start = start;
	view->page_size = labels[way].size;
}

bool view_read(struct view *view, uint64_t offset, void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		size_t inside = (offset + done) % PAGE_BYTES;

		turn_to(view, offset + done - inside);
		if (inside >= view->page_size)
			return false;
		size_t piece = MIN(size - done, view->page_size - inside);

		memcpy((uint8_t *)bytes + done, view->page + inside, piece);
		done += piece;
	}
	return true;
}

uint32_t view_integer_elsewhere(struct view *view, uint64_t offset, size_t size)
{
	size_t inside = offset % PAGE_BYTES;
	uint32_t value = 0;

	if (inside + sizeof(value) > PAGE_BYTES || size != sizeof(value))
		return view_read(view, offset, &value, size) ? le32toh(value) : 0;
	turn_to(view, offset - inside);
	if (inside + sizeof(value) <= view->page_size)
		memcpy(&value, view->page + inside, sizeof(value));
	return le32toh(value);
}

#include "counters/snapshot.h"

#include "base/intern.h"

#define PAGE_WORDS (SNAPSHOT_PAGE_SIZE / 8)
/* A counter carries once and is then calm. Other variables on its page may never be. */
#define MAX_LOOKS 5
/* A torn counter is off by 2^32, and none moves half as far between two looks. */
#define MAX_DRIFT (UINT64_C(1) << 31)
#define MAX_PAGES ((256 << 20) / SNAPSHOT_PAGE_SIZE)
#define WRITER_PAUSE_US 1000

struct snapshot {
	struct memory source;
	struct intern numbers;
	VEC(uint64_t *) pages; /* by number; NULL if it cannot be read */
};

static bool agree(uint64_t first, uint64_t second)
{
	first = le64toh(first);
	second = le64toh(second);
	return MAX(first, second) - MIN(first, second) < MAX_DRIFT;
}

/* What a counter looks like while its writer is held up between the two halves of a carry. */
static bool may_be_half_written(uint64_t word)
{
	uint32_t low = (uint32_t)le64toh(word), high = (uint32_t)(le64toh(word) >> 32);

	return high && high < 256 && low == UINT32_MAX;
}

static bool read_steadily(const struct memory *source, uint64_t address, uint64_t *page)
{
	uint64_t again[PAGE_WORDS];
	bool is_confirmed[PAGE_WORDS] = { 0 }, all_confirmed = false;

	if (!memory_read(source, address, page, SNAPSHOT_PAGE_SIZE))
		return false;
	for (int look = 1; look < MAX_LOOKS && !all_confirmed; look++) {
		bool waits = false;

		if (!memory_read(source, address, again, sizeof(again)))
			return false;
		all_confirmed = true;
		for (size_t i = 0; i < PAGE_WORDS; i++) {
			if (is_confirmed[i])
				continue;
			is_confirmed[i] = agree(page[i], again[i]) && !may_be_half_written(page[i]);
			if (is_confirmed[i])
				continue;
			page[i] = again[i];
			waits |= may_be_half_written(page[i]);
			all_confirmed = false;
		}
		if (waits)
			usleep(WRITER_PAUSE_US);
	}
	return true;
}

static const uint64_t *page_at(struct snapshot *snapshot, uint64_t address)
{
	uint32_t number;

	if (intern_find(&snapshot->numbers, &address, sizeof(address), &number))
		return snapshot->pages.items[number];
	if (snapshot->pages.count == MAX_PAGES ||
	    !vec_reserve(&snapshot->pages, snapshot->pages.count + 1))
		return NULL;
	intern_add(&snapshot->numbers, &address, sizeof(address));
	if (snapshot->numbers.failed)
		return NULL;

	uint64_t *page = malloc(SNAPSHOT_PAGE_SIZE);

	if (page && !read_steadily(&snapshot->source, address, page))
		free(TAKE(page));
	snapshot->pages.items[snapshot->pages.count++] = page;
	return page;
}

static bool read_pages(void *context, uint64_t address, void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		size_t within = (address + done) % SNAPSHOT_PAGE_SIZE;
		size_t piece = MIN(size - done, SNAPSHOT_PAGE_SIZE - within);
		const uint64_t *page = page_at(context, address + done - within);

		if (!page)
			return false;
		memcpy((uint8_t *)bytes + done, (const uint8_t *)page + within, piece);
		done += piece;
	}
	return true;
}

static void close_snapshot(void *context)
{
	struct snapshot *snapshot = context;

	memory_free(&snapshot->source);
	intern_free(&snapshot->numbers);
	vec_for_each(page, &snapshot->pages)
		free(*page);
	vec_free(&snapshot->pages);
	free(snapshot);
}

bool snapshot_wrap(struct memory *memory)
{
	struct snapshot *snapshot = malloc(sizeof(*snapshot));

	if (!snapshot)
		return false;
	*snapshot = (struct snapshot){ .source = { .read = memory->read,
						   .close = memory->close,
						   .context = memory->context },
				       .numbers.key_size = sizeof(uint64_t) };
	memory->read = read_pages;
	memory->close = close_snapshot;
	memory->context = snapshot;
	return true;
}

#include "store/catalog.h"

/* A clock that is set more often keeps its own word from then on. */
#define MAX_RUNS 64
/* By then a board that takes its time from the network has done so. */
#define START_UP_TIME (5 * MINUTE)
/* A battery-backed clock counts whole seconds. */
#define CLOCK_TOLERANCE (2 * SECOND)

struct boot_key {
	uint8_t id[16];
	uint32_t board;
};

void catalog_free(struct catalog *catalog)
{
	intern_free(&catalog->boards);
	intern_free(&catalog->keys);
	vec_free(&catalog->boots);
	vec_for_each(extent, &catalog->extents)
		vec_free(&extent->runs);
	vec_free(&catalog->extents);
}

static struct boot *add_boot(struct catalog *catalog, const struct span *span)
{
	struct boot_key key = { .board = intern_add_string(&catalog->boards, span->board) };

	memcpy(key.id, span->boot_id, sizeof(key.id));

	uint32_t id = intern_add(&catalog->keys, &key, sizeof(key));
	struct boot boot = { .board = key.board, .wall_start = INT64_MAX, .wall_end = INT64_MIN };

	if (catalog->boards.failed || catalog->keys.failed ||
	    (id == catalog->boots.count && !vec_push(&catalog->boots, boot)))
		return NULL;
	return &catalog->boots.items[id];
}

static struct extent *extent_in(const struct catalog *catalog, const struct boot *boot,
				size_t store)
{
	for (uint32_t next = boot->last_extent; next;
	     next = catalog->extents.items[next - 1].previous)
		if (catalog->extents.items[next - 1].store <= store)
			return catalog->extents.items[next - 1].store == store
				       ? &catalog->extents.items[next - 1]
				       : NULL;
	return NULL;
}

static struct clock_run *run_of(const struct extent *extent, const struct span *span)
{
	vec_for_each(run, &extent->runs)
		if (span_same_clock(run->offset, span->wall_offset))
			return run;
	return NULL;
}

static bool add_to_run(struct extent *extent, const struct span *span)
{
	struct clock_run *run = run_of(extent, span);

	if (!run)
		return extent->runs.count == MAX_RUNS ||
		       vec_push(&extent->runs,
				(struct clock_run){ span->wall_offset, span->start, span->end, 0 });
	run->offset = span->wall_offset;
	run->start = MIN(run->start, span->start);
	run->end = MAX(run->end, span->end);
	return true;
}

bool catalog_add(struct catalog *catalog, size_t store, const struct span *span)
{
	struct boot *boot = add_boot(catalog, span);

	if (!boot)
		return false;

	struct extent *extent = extent_in(catalog, boot, store);

	if (!extent) {
		struct extent added = { .store = (uint32_t)store,
					.boot = (uint32_t)(boot - catalog->boots.items),
					.previous = boot->last_extent,
					.start = span->start,
					.end = span->end };

		if (!vec_push(&catalog->extents, added))
			return false;
		boot->last_extent = (uint32_t)catalog->extents.count;
		extent = &catalog->extents.items[boot->last_extent - 1];
	}
	extent->start = MIN(extent->start, span->start);
	extent->end = MAX(extent->end, span->end);
	return add_to_run(extent, span);
}

static int64_t length_of(const struct clock_run *run)
{
	return run->end - run->start;
}

/* Whether `other` shows the clock of `run` to have been wrong. Nothing is dated before `earliest`.
 */
static bool overrules(const struct clock_run *other, const struct clock_run *run, int64_t earliest)
{
	bool was_undone = other->start < run->start && run->end < other->end;
	bool was_provisional = run->end <= START_UP_TIME && run->end <= other->start &&
			       run->offset < other->offset && length_of(run) < length_of(other);

	if (other->start + other->offset < earliest)
		return false;
	return run->start + run->offset < earliest || was_undone || was_provisional;
}

static void date_run(const struct extent *extent, struct clock_run *run, int64_t last_boot_end)
{
	const struct clock_run *best = NULL;

	vec_for_each(other, &extent->runs) {
		bool is_better = overrules(other, run, CATALOG_EARLIEST_DATE) ||
				 overrules(other, run, MAX(last_boot_end, CATALOG_EARLIEST_DATE));

		if (is_better && (!best || length_of(other) > length_of(best)))
			best = other;
	}
	run->believed_offset = (best ?: run)->offset;
}

/* `last_extents` has room for one of each board. */
static void date_extents(struct catalog *catalog, struct extent **last_extents)
{
	vec_for_each(extent, &catalog->extents) {
		struct boot *boot = &catalog->boots.items[extent->boot];
		const struct extent *last = last_extents[boot->board];
		int64_t last_end = last && last->store == extent->store
					   ? catalog->boots.items[last->boot].wall_end
					   : 0;

		vec_for_each(run, &extent->runs) {
			date_run(extent, run, last_end);
			boot->wall_start = MIN(boot->wall_start, run->believed_offset);
			boot->wall_end = MAX(boot->wall_end, run->end + run->believed_offset);
		}
		last_extents[boot->board] = extent;
	}
}

static int compare_arrivals(const void *left, const void *right)
{
	const struct boot *a = *(struct boot *const *)left, *b = *(struct boot *const *)right;

	return COMPARE(a->board, b->board) ?: COMPARE(a, b);
}

static int compare_dates(const void *left, const void *right)
{
	const struct boot *a = *(struct boot *const *)left, *b = *(struct boot *const *)right;

	return COMPARE(a->wall_start, b->wall_start) ?: COMPARE(a, b);
}

static bool ends_after(const struct boot *boot, int64_t moment)
{
	return boot->wall_end - CLOCK_TOLERANCE > moment;
}

/* Stores may have been given or merged in any order, so dates decide wherever they can. */
static void order_boots(struct boot **boots, size_t count)
{
	bool are_apart = true;

	qsort(boots, count, sizeof(struct boot *), compare_dates);
	for (size_t i = 0; i < count; i++) {
		are_apart &= boots[i]->wall_end >= CATALOG_EARLIEST_DATE;
		if (i + 1 < count)
			are_apart &= !boots[i]->is_present &&
				     !ends_after(boots[i], boots[i + 1]->wall_start);
	}
	if (!are_apart)
		qsort(boots, count, sizeof(struct boot *), compare_arrivals);
}

/* Those of one board. `present_start` is INT64_MAX unless it is running a boot that is not stored.
 */
static void place_boots(struct boot **boots, size_t count, int64_t present_start)
{
	int64_t earliest_later = INT64_MAX, latest_earlier = INT64_MIN;

	order_boots(boots, count);
	for (size_t i = count; i--;) {
		struct boot_place *place = &boots[i]->place;
		size_t later = ends_after(boots[i], earliest_later) ? i + 1 : count;

		while (later < count && !ends_after(boots[i], boots[later]->wall_start))
			later++;
		place->number = -(int32_t)(count - 1 - i);
		place->confused_with = place->number + (int32_t)(later - i);
		place->is_confused_with_present = ends_after(boots[i], present_start);
		earliest_later = MIN(earliest_later, boots[i]->wall_start);
	}
	for (size_t i = 0; i < count; i++) {
		boots[i]->place.is_confused_with_earlier =
			latest_earlier > boots[i]->wall_start + CLOCK_TOLERANCE;
		latest_earlier = MAX(latest_earlier, boots[i]->wall_end);
	}
}

/* Returns the board that this machine is, if its present boot is not stored; else UINT32_MAX. */
static uint32_t find_present(struct catalog *catalog)
{
	struct span machine = { 0 };
	uint32_t board = UINT32_MAX;

	span_identify_machine(&machine);
	catalog->present_offset = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME);
	intern_find(&catalog->boards, machine.board, strlen(machine.board) + 1, &board);
	for (uint32_t id = 0; id < catalog->boots.count; id++) {
		struct boot *boot = &catalog->boots.items[id];

		boot->is_present = !memcmp(intern_key(&catalog->keys, id), machine.boot_id,
					   sizeof(machine.boot_id));
		if (boot->is_present)
			board = UINT32_MAX;
	}
	return board;
}

bool catalog_finish(struct catalog *catalog)
{
	size_t count = catalog->boots.count;
	CLEANUP(freep)
	struct extent **last_extents = calloc(catalog->boards.count + 1, sizeof(struct extent *));
	CLEANUP(freep) struct boot **boots = calloc(count + 1, sizeof(struct boot *));

	if (!last_extents || !boots)
		return false;
	date_extents(catalog, last_extents);

	uint32_t own_board = find_present(catalog);

	for (size_t i = 0; i < count; i++)
		boots[i] = &catalog->boots.items[i];
	qsort(boots, count, sizeof(struct boot *), compare_arrivals);
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count && boots[end]->board == boots[start]->board)
			end++;
		place_boots(boots + start, end - start,
			    boots[start]->board == own_board ? catalog->present_offset : INT64_MAX);
	}
	return true;
}

const struct boot *catalog_boot(const struct catalog *catalog, const struct span *span)
{
	struct boot_key key;
	uint32_t id;

	memcpy(key.id, span->boot_id, sizeof(key.id));
	if (!intern_find(&catalog->boards, span->board, strlen(span->board) + 1, &key.board) ||
	    !intern_find(&catalog->keys, &key, sizeof(key), &id))
		return NULL;
	return &catalog->boots.items[id];
}

int64_t catalog_date(const struct catalog *catalog, const struct boot *boot, size_t store,
		     const struct span *span)
{
	const struct extent *extent = extent_in(catalog, boot, store);
	const struct clock_run *run = extent ? run_of(extent, span) : NULL;

	return run ? run->believed_offset : span->wall_offset;
}

void catalog_find_overlaps(const struct catalog *catalog, const struct boot *boot, size_t store,
			   const struct span *span, bool *earlier, bool *later)
{
	for (uint32_t next = boot->last_extent; next;) {
		const struct extent *extent = &catalog->extents.items[next - 1];
		bool overlaps = extent->start < span->end && span->start < extent->end;

		*earlier |= overlaps && extent->store < store;
		*later |= overlaps && extent->store > store;
		next = extent->previous;
	}
}

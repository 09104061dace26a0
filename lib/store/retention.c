#include "store/retention.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/quantity.h"
#include "store/snapshot_files.h"

/* A segment's header and end record, with room to spare. */
#define SEGMENT_OVERHEAD 128
/* Each start of the daemon adds one, however small, and a reader opens them all. */
#define MAX_SEGMENTS 200

/* A smaller store keeps fewer stacks in each interval, down to an eighth. */
#define CAP_FOR_ALL_STACKS (UINT64_C(32) << 20)
/* History that takes this many times the usual room for its time is the first to lose its stacks.
 */
#define UNUSUAL_DENSITY 4

static const struct {
	int64_t width;
	size_t max_stacks;
	unsigned percent; /* its share of a full store */
} levels[RETENTION_LEVELS] = {
	{ 0, 0, 26 }, /* as recorded */
	{ 10 * MINUTE, 800, 26 },
	{ HOUR, 1200, 21 },
	{ DAY, 2500, 25 },
	{ DAY, 0, 2 },
};

#define LAST_LEVEL (ARRAY_SIZE(levels) - 1)

uint64_t retention_segment_size(uint64_t cap)
{
	return cap ? MAX(cap / 64, MIN(cap / 16, 16 << 10)) : UINT64_C(4) << 20;
}

uint64_t retention_record_limit(uint64_t cap)
{
	return cap / 8;
}

static size_t level_of(const struct segment *segment)
{
	return segment->header.level <= LAST_LEVEL ? segment->header.level : 0;
}

struct rollup_level retention_level(uint64_t cap, size_t level)
{
	uint64_t room = MIN(MAX(cap, CAP_FOR_ALL_STACKS / 8), CAP_FOR_ALL_STACKS);

	return (struct rollup_level){
		levels[level].width, (size_t)(levels[level].max_stacks * room / CAP_FOR_ALL_STACKS),
		(uint32_t)level
	};
}

static bool remove_segment(const struct retention *retention, const struct segment_header *header,
			   struct error *error)
{
	char name[SEGMENT_NAME_SIZE];

	segment_name(header, name);
	return unlinkat(retention->folder_fd, name, 0) == 0 ||
	       fail_errno(error, "cannot remove %s/%s", retention->path, name);
}

/* Lists the folder after removing what a finished or an interrupted roll-up has left. */
static bool list_tidied(const struct retention *retention, struct store_folder *folder,
			struct error *error)
{
	unlinkat(retention->folder_fd, STORE_TEMPORARY_NAME, 0);
	if (!store_folder_list(retention->folder_fd, retention->path, folder, error))
		return false;
	if (!folder->superseded.count)
		return true;
	/* The replacement's name must be on the disk before the originals leave it. */
	if (fsync(retention->folder_fd) < 0)
		return fail_errno(error, "cannot sync the store %s", retention->path);
	vec_for_each(header, &folder->superseded)
		if (!remove_segment(retention, header, error))
			return false;
	return store_folder_list(retention->folder_fd, retention->path, folder, error);
}

/* Bytes for each nanosecond that was recorded. */
static double density_of(const struct retention *retention, const struct segment *segment)
{
	CLEANUP(segment_cursor_free)
	struct segment_cursor cursor = { .segment = segment, .codec = retention->codec };
	double time = 0;

	while (segment_next(&cursor))
		if (cursor.type == RECORD_INTERVAL)
			time += (double)(cursor.span.end - cursor.span.start);
	/* Less than a day of it is as large as a whole one. */
	return (double)segment->size / MAX(time, (double)DAY);
}

/* A day of rebooting takes the room of many, and must not cost those their stacks. */
static size_t first_to_expire(const struct retention *retention, const struct store_folder *folder,
			      size_t oldest)
{
	const struct segment *segments = folder->segments.items;
	double most = UNUSUAL_DENSITY * density_of(retention, &segments[oldest]);
	size_t chosen = oldest;

	for (size_t i = oldest + 1; i < folder->segments.count; i++) {
		double density = level_of(&segments[i]) == LAST_LEVEL - 1
					 ? density_of(retention, &segments[i])
					 : 0;

		if (density > most) {
			most = density;
			chosen = i;
		}
	}
	return chosen;
}

/* As a rule, the oldest segment of the level that is furthest over its share. */
static size_t choose_segment(const struct retention *retention, const struct store_folder *folder)
{
	uint64_t bytes[ARRAY_SIZE(levels)] = { 0 };
	size_t worst = level_of(&folder->segments.items[0]), index = 0;

	vec_for_each(segment, &folder->segments)
		bytes[level_of(segment)] += segment->size;
	for (size_t level = 0; level <= LAST_LEVEL; level++)
		if (bytes[level] * levels[worst].percent > bytes[worst] * levels[level].percent)
			worst = level;
	while (level_of(&folder->segments.items[index]) != worst)
		index++;
	return worst == LAST_LEVEL - 1 ? first_to_expire(retention, folder, index) : index;
}

static bool install(const struct retention *retention, const struct segment_header *header,
		    const struct buffer *bytes, struct error *error)
{
	CLEANUP(closep)
	int fd = openat(retention->folder_fd, STORE_TEMPORARY_NAME,
			O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0640);
	char name[SEGMENT_NAME_SIZE];

	segment_name(header, name);
	if (fd >= 0 && file_write_all(fd, bytes->items, bytes->count) && fdatasync(fd) == 0 &&
	    renameat(retention->folder_fd, STORE_TEMPORARY_NAME, retention->folder_fd, name) == 0) {
		*retention->bytes_written += bytes->count;
		return true;
	}
	error_format(error, errno, "cannot write to the store %s", retention->path);
	unlinkat(retention->folder_fd, STORE_TEMPORARY_NAME, 0);
	return false;
}

/* The store is short of its room for a roll-up only under a newly lowered cap, and must still
 * shrink. */
static bool has_room_beside(const struct retention *retention, const struct store_folder *folder,
			    uint64_t bytes)
{
	return folder->bytes + bytes <= retention->cap ||
	       folder->bytes + 2 * retention_segment_size(retention->cap) > retention->cap;
}

/* Replaces segments `first` to `last` with one of that level, if the cap leaves room for both. */
static bool roll_up(const struct retention *retention, const struct store_folder *folder,
		    size_t first, size_t last, size_t level, bool *done, struct error *error)
{
	const struct segment *segments = folder->segments.items;
	struct segment_header header = { segments[first].header.first, segments[last].header.last,
					 (uint32_t)level };
	struct rollup_level rollup = retention_level(retention->cap, level);
	CLEANUP(buffer_free) struct buffer bytes = { 0 };

	/* The next levels keep no fewer stacks, and the last none, so a lower rate is tried first.
	 */
	do {
		bytes.count = 0;
		segment_encode_header(&header, &bytes);
		if (!rollup_segments(segments + first, last - first + 1,
				     folder->segments.count - last - 1, &rollup, retention->codec,
				     &bytes, error))
			return false;
		*done = has_room_beside(retention, folder, bytes.count);
		rollup.max_stacks /= 4;
	} while (!*done && rollup.max_stacks);
	if (!*done || install(retention, &header, &bytes, error))
		return true;
	*done = false;
	/* A disk that the store itself has filled would otherwise stay full for good. */
	return error->code == ENOSPC && retention->fills_disk;
}

/* The last of the segments from `first` on that have one level and together fill one. */
static size_t end_of_run(const struct retention *retention, const struct store_folder *folder,
			 size_t first)
{
	const struct segment *segments = folder->segments.items;
	uint64_t size = segments[first].size;
	size_t last = first;

	while (last + 1 < folder->segments.count &&
	       level_of(&segments[last + 1]) == level_of(&segments[first]) &&
	       size + segments[last + 1].size <= retention_segment_size(retention->cap))
		size += segments[++last].size;
	return last;
}

static bool join_small_segments(const struct retention *retention,
				const struct store_folder *folder, bool *done, struct error *error)
{
	size_t first = 0, last = 0;

	for (size_t start = 0, end; start < folder->segments.count; start = end + 1) {
		end = end_of_run(retention, folder, start);
		if (end - start > last - first) {
			first = start;
			last = end;
		}
	}
	*done = false;
	return first == last || roll_up(retention, folder, first, last,
					level_of(&folder->segments.items[first]), done, error);
}

/* Which stretch of the wall clock its first interval is in; -1 if it has none. */
static int64_t first_window_of(const struct retention *retention, const struct segment *segment,
			       int64_t width)
{
	CLEANUP(segment_cursor_free)
	struct segment_cursor cursor = { .segment = segment, .codec = retention->codec };

	while (segment_next(&cursor))
		if (cursor.type == RECORD_INTERVAL)
			return span_wall_start(&cursor.span) / width;
	return -1;
}

/* Taking in the result of the last roll-up completes its last window, and saves a file. */
static bool takes_in(const struct retention *retention, const struct segment *earlier,
		     const struct segment *next)
{
	uint64_t target = retention_segment_size(retention->cap);
	size_t level = level_of(next) + 1;

	if (level_of(earlier) != level || earlier->size > 2 * target)
		return false;
	return earlier->size < target / 2 ||
	       first_window_of(retention, earlier, levels[level].width) ==
		       first_window_of(retention, next, levels[level].width);
}

static bool shrink(const struct retention *retention, const struct store_folder *folder,
		   struct error *error)
{
	const struct segment *segments = folder->segments.items;
	size_t first = choose_segment(retention, folder),
	       last = end_of_run(retention, folder, first);
	size_t level = level_of(&segments[first]);
	bool done = false;

	if (level == LAST_LEVEL)
		return remove_segment(retention, &segments[first].header, error);
	if (first && takes_in(retention, &segments[first - 1], &segments[first]))
		first--;
	while (!done && ++level <= LAST_LEVEL)
		if (!roll_up(retention, folder, first, last, level, &done, error))
			return false;
	return done || remove_segment(retention, &segments[0].header, error);
}

/* They may have been saved under a larger cap, or before the disk filled up. */
static bool remove_excess_snapshots(const struct retention *retention,
				    const struct store_folder *folder)
{
	uint64_t bytes = 0, share = retention->cap * RETENTION_MAX_SNAPSHOT_PERCENT / 100;

	vec_for_each(file, &folder->snapshots)
		bytes += file->size;
	return bytes > share && snapshot_files_make_room(retention->folder_fd, folder, 0, share);
}

bool retention_make_room(const struct retention *retention, uint64_t bytes, struct error *error)
{
	CLEANUP(store_folder_free) struct store_folder folder = { 0 };
	/* A roll-up exists beside its inputs for a moment. */
	uint64_t needed =
		bytes + SEGMENT_OVERHEAD + MAX(2 * retention_segment_size(retention->cap), bytes);

	while (list_tidied(retention, &folder, error)) {
		uint64_t others = folder.bytes;
		bool has_joined = false;

		if (folder.segments.count > MAX_SEGMENTS &&
		    !join_small_segments(retention, &folder, &has_joined, error))
			return false;
		if (has_joined || remove_excess_snapshots(retention, &folder))
			continue;
		if (folder.bytes + needed <= retention->cap)
			return true;
		vec_for_each(segment, &folder.segments)
			others -= MIN(segment->size, others);
		/* History is not given up where that would not help. */
		if (others + needed > retention->cap)
			return fail(
				error,
				"other files take %s of the %s allowed for the store %s; remove them or raise the limit",
				format_size(others).text, format_size(retention->cap).text,
				retention->path);
		if (!shrink(retention, &folder, error))
			return false;
	}
	return false;
}

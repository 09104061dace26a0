/*
 * Plays the intervals of a recording into the daemon's store, over and over, as ten seconds each.
 * Usage: history RECORDING STORE DAYS CAP
 */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/resource.h>

#include "archive.h"
#include "base/clock.h"
#include "base/quantity.h"
#include "base/text.h"
#include "store/store_reader.h"

#define INTERVAL (10 * SECOND)
#define LEVELS 5

struct recording {
	VEC(struct profile *) intervals;
};

static bool keep_interval(void *context, struct segment_cursor *cursor, struct error *error)
{
	struct recording *recording = context;
	struct profile *profile = segment_read_profile(cursor, error);

	return profile && vec_push(&recording->intervals, profile);
}

static bool list(const char *store, struct store_folder *folder, struct error *error)
{
	CLEANUP(closep) int fd = open(store, O_RDONLY | O_DIRECTORY);

	return store_folder_list(fd, store, folder, error);
}

static bool print_levels(const char *store, struct error *error)
{
	static const char *const names[LEVELS] = { "10 s", "10 min", "1 hour", "1 day",
						   "load only" };
	CLEANUP(store_folder_free) struct store_folder folder = { 0 };
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	double days[LEVELS] = { 0 }, bytes[LEVELS] = { 0 };

	if (!list(store, &folder, error))
		return false;
	vec_for_each(segment, &folder.segments) {
		CLEANUP(segment_cursor_free)
		struct segment_cursor cursor = { .segment = segment, .codec = codec };

		bytes[segment->header.level] += (double)segment->size;
		while (segment_next(&cursor))
			if (cursor.type == RECORD_INTERVAL)
				days[segment->header.level] +=
					(double)(cursor.span.end - cursor.span.start) / DAY;
	}
	printf("%-10s %8s %10s %12s\n", "Resolution", "Days", "Size", "A day");
	for (int level = 0; level < LEVELS; level++)
		if (days[level] > 0)
			printf("%-10s %8.2f %10s %12s\n", names[level], days[level],
			       format_size((uint64_t)bytes[level]).text,
			       format_size((uint64_t)(bytes[level] / days[level])).text);
	return true;
}

static void play(struct archive *archive, const struct recording *recording, int64_t start)
{
	struct profile *profile =
		recording->intervals.items[(size_t)random() % recording->intervals.count];
	struct load load = { .start = start,
			     .end = start + INTERVAL,
			     .capacity = 4 * INTERVAL,
			     .busy = 4 * INTERVAL - (uint64_t)random() % SECOND };
	struct span span = { .start = load.start, .end = load.end, .loads = { &load, 1, 1 } };

	load_find_consumers(&load, profile);
	archive_add(archive, &span, profile, INTERVAL);
}

static bool simulate(const struct recording *recording, const char *store, int64_t days,
		     uint64_t cap, struct error *error)
{
	struct archive *archive =
		archive_open(store, cap, (struct notices){ .receive = text_print_notice }, error);
	CLEANUP(store_folder_free) struct store_folder folder = { 0 };
	uint64_t largest = 0;
	struct rusage usage;

	printf("%4s %14s %12s %12s\n", "Day", "Largest store", "Written", "Peak memory");
	for (int64_t end = INTERVAL; archive && end <= days * DAY; end += INTERVAL) {
		play(archive, recording, end - INTERVAL);
		if (end % (10 * MINUTE) == 0 && list(store, &folder, error))
			largest = MAX(largest, folder.bytes);
		if (end % DAY || getrusage(RUSAGE_SELF, &usage) ||
		    (end > 2 * DAY && end % (5 * DAY)))
			continue;
		printf("%4" PRId64 " %14s %12s %12s\n", end / DAY, format_size(largest).text,
		       format_size(archive_status(archive)->bytes_written).text,
		       format_size((uint64_t)usage.ru_maxrss << 10).text);
		fflush(stdout);
	}
	return archive && archive_close(archive) && print_levels(store, error);
}

int main(int argc, char **argv)
{
	struct store_findings findings = { 0 };
	struct recording recording = { 0 };
	struct error error = { .message = "usage: history RECORDING STORE DAYS CAP" };
	uint64_t days, cap;

	if (argc == 5 && parse_count(argv[3], &days, &error) && parse_size(argv[4], &cap, &error) &&
	    store_visit(argv[1], &STORE_QUERY_ALL, keep_interval, &recording, &findings, &error) &&
	    recording.intervals.count && simulate(&recording, argv[2], (int64_t)days, cap, &error))
		return EXIT_SUCCESS;
	text_print_message("%s", error.message);
	return EXIT_FAILURE;
}

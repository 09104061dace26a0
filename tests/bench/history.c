/*
 * Plays a recording into the daemon's store on a simulated clock, as four busy cores at 100 Hz.
 * Usage: history year RECORDING STORE   fills a store of the default size
 *        history day RECORDING STORE    writes one day whole, and its roll-ups as STORE.1 to
 * STORE.3
 */
#include <inttypes.h>
#include <limits.h>

#include "archive.h"
#include "base/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "profile/thin.h"
#include "store/pack.h"
#include "store/retention.h"
#include "store/store_reader.h"

#define CAP (UINT64_C(64) << 20)
#define INTERVAL (10 * SECOND)
#define INTERVAL_SAMPLES 4000
#define MAX_HANDS 64
#define EPOCH (INT64_C(1772323200) * SECOND)

/* Profiles of one length, to be played in turn. */
struct deck {
	struct profile *hands[MAX_HANDS];
	size_t count;
	int64_t length;
};

static struct error error = { .message = "usage: history year|day RECORDING STORE" };

static void require(bool ok)
{
	if (ok)
		return;
	text_print_message("%s", error.message);
	exit(EXIT_FAILURE);
}

static void deck_free(struct deck *deck)
{
	while (deck->count)
		profile_free(deck->hands[--deck->count]);
}

static void add_hand(struct deck *deck, struct profile *hand, const char *event)
{
	require(hand || fail_memory(&error));
	profile_add_fact(hand, FACT_DURATION, "", (uint64_t)deck->length);
	profile_add_fact(hand, FACT_EVENT, event, (uint64_t)deck->length);
	deck->hands[deck->count++] = hand;
}

/* Each sample goes to one interval at random, so each has all the programs and none repeats
 * another. */
static void deal(struct deck *deck, const struct profile *all)
{
	size_t count = (size_t)MIN(profile_total(all, NULL).samples / INTERVAL_SAMPLES, MAX_HANDS);
	size_t rows = all->rows.count, shares = (size_t)profile_total(all, NULL).samples;
	CLEANUP(freep) struct amount *amounts = calloc(count * rows + 1, sizeof(*amounts));

	require((count && amounts) || fail(&error, "the recording is too short"));
	for (size_t row = 0; row < rows; row++) {
		struct amount whole = all->amounts.items[row];

		for (uint64_t i = 0; i < whole.samples; i++) {
			size_t hand = (size_t)random() % shares / INTERVAL_SAMPLES;

			if (hand < count)
				amount_add(&amounts[hand * rows + row],
					   amount_of(1, whole.weight / whole.samples));
		}
	}
	deck->length = INTERVAL;
	for (size_t hand = 0; hand < count; hand++)
		add_hand(
			deck,
			profile_copy(all, &(struct merge_options){ .amounts = amounts + hand * rows,
								   .time_left_out = 1 }),
			profile_main_event(all));
}

/* What the roll-ups of that level would make of the recording, were it that long. */
static void roll_ahead(struct deck *deck, const struct profile *all, size_t level)
{
	struct rollup_level rollup = retention_level(CAP, level);
	CLEANUP(profile_freep)
	struct profile *long_run =
		profile_copy(all, &(struct merge_options){ .dropped_labels = TASK_ID_LABELS,
							   .time_left_out = 1 });
	uint64_t times = (uint64_t)(rollup.width / INTERVAL) * INTERVAL_SAMPLES /
				 profile_total(all, NULL).samples +
			 1;

	require(long_run || fail_memory(&error));
	vec_for_each(amount, &long_run->amounts)
		*amount = amount_of(amount->samples * times, amount->weight * times);
	deck->length = rollup.width;
	while (deck->count < 24) {
		struct profile *hand = profile_new();

		require((hand &&
			 profile_thin(hand, long_run, rollup.max_stacks, deck->count, NULL)) ||
			fail_memory(&error));
		add_hand(deck, hand, profile_main_event(all));
	}
}

static void set_noisy(struct vitals *vitals, enum vital which, double usual, double noise)
{
	double mean = usual + noise * (double)(random() % 100) / 100;

	vitals_set(vitals, which,
		   (struct vital_range){ mean - noise * (double)(random() % 100) / 100, mean,
					 mean + noise * (double)(random() % 100) / 100 });
}

/* Those of the default settings. All wander, and so does the size of every other process. */
static struct vitals invent_vitals(void)
{
	static const char *const names[MAX_RESIDENTS] = { "hmi",     "node",	"python3",
							  "weston",  "systemd", "systemd-journal",
							  "sqlite3", "logger" };
	struct vitals vitals = { .residents.count = MAX_RESIDENTS };

	vitals_set_one(&vitals, VITAL_MEMORY_TOTAL, 1e9);
	set_noisy(&vitals, VITAL_MEMORY_AVAILABLE, 6e8, 1e7);
	set_noisy(&vitals, VITAL_TEMPERATURE, 60, 3);
	vitals_set(&vitals, VITAL_FREQUENCY,
		   (struct vital_range){ 396e6, 796e6 + 1e6 * (double)(random() % 200), 996e6 });
	for (uint32_t i = 0; i < MAX_RESIDENTS; i++) {
		struct resident *resident = &vitals.residents.all[i];

		text_copy(resident->process, sizeof(resident->process), names[i]);
		resident->pid = 200 + 37 * i;
		resident->size = 60000 / (i + 1) + (i % 2 ? 0 : (uint32_t)random() % 1024);
	}
	return vitals;
}

static void play(struct archive *archive, const struct deck *deck, int64_t start)
{
	struct profile *profile = deck->hands[(size_t)(start / deck->length) % deck->count];
	CLEANUP(span_free)
	struct span span = { .start = start, .end = start + deck->length, .wall_offset = EPOCH };
	int64_t step = MIN(deck->length, MINUTE);
	struct load shares = { .busy = 4 * (uint64_t)step };

	load_find_consumers(&shares, profile);
	for (int64_t at = span.start; at < span.end; at += step) {
		struct load load = shares;

		load.start = at;
		load.end = at + step;
		load.vitals = invent_vitals();
		load.capacity = load.busy;
		load.busy -= (uint64_t)random() % SECOND;
		for (size_t i = 0; i < load.consumer_count; i++)
			load.consumers[i].busy -=
				MIN((uint64_t)random() % SECOND, load.consumers[i].busy);
		require(vec_push(&span.loads, load) || fail_memory(&error));
	}
	archive_add(archive, &span, profile, deck->length);
}

static void print_levels(const char *store)
{
	static const char *const names[RETENTION_LEVELS] = { "10 s", "10 min", "1 hour", "1 day",
							     "load only" };
	CLEANUP(store_folder_free) struct store_folder folder = { 0 };
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	double days[RETENTION_LEVELS] = { 0 }, bytes[RETENTION_LEVELS] = { 0 }, reach = 0;

	require(store_list(store, &folder, &error));
	vec_for_each(segment, &folder.segments) {
		CLEANUP(segment_cursor_free)
		struct segment_cursor cursor = { .segment = segment, .codec = codec };

		bytes[segment->header.level] += (double)segment->size;
		while (segment_next(&cursor))
			if (cursor.type == RECORD_INTERVAL)
				days[segment->header.level] +=
					(double)(cursor.span.end - cursor.span.start) / DAY;
	}
	printf("%-10s %12s %10s %12s\n", "Resolution", "Back to, days", "Size", "A day");
	for (size_t level = 0; level < RETENTION_LEVELS; level++) {
		reach += days[level];
		if (days[level] > 0)
			printf("%-10s %13.2f %10s %12s\n", names[level], reach,
			       format_size((uint64_t)bytes[level]).text,
			       format_size((uint64_t)(bytes[level] / days[level])).text);
	}
}

static void print_state(struct archive *archive, int64_t now, uint64_t largest)
{
	CLEANUP(buffer_free) struct buffer status = { 0 };

	require(file_read(&status, "/proc/self/status") || fail_errno(&error, "cannot read /proc"));
	printf("%6.1f %14s %12s %12s\n", (double)now / DAY, format_size(largest).text,
	       format_size(archive_status(archive)->bytes_written).text,
	       format_size(strtoull(strstr(buffer_text(&status), "RssAnon:") + 8, NULL, 10) << 10)
		       .text);
	fflush(stdout);
}

/* Time that will be rolled up anyway is played as its roll-up would be, or this would take hours.
 */
static void fill_year(struct deck decks[3], const char *store)
{
	static const int64_t ends[] = { 400 * DAY + 8 * HOUR, 400 * DAY, 388 * DAY };
	struct archive *archive =
		archive_open(store, CAP, (struct notices){ .receive = text_print_notice }, &error);
	CLEANUP(store_folder_free) struct store_folder folder = { 0 };
	uint64_t largest = 0, written = 0;
	int64_t now = 0;

	require(archive);
	printf("%6s %14s %12s %12s\n", "Day", "Largest store", "Written", "Memory");
	for (size_t level = 3; level--;) {
		while (now < ends[level]) {
			if (now == ends[0] - 4 * HOUR)
				written = archive_status(archive)->bytes_written;
			play(archive, &decks[level], now);
			now += decks[level].length;
			if (now % (10 * MINUTE) == 0 && store_list(store, &folder, &error))
				largest = MAX(largest, folder.bytes);
			if (now % (100 * DAY) == 0 || now == ends[level])
				print_state(archive, now, largest);
		}
	}
	printf("Written a day, by the last four hours: %s\n",
	       format_size(6 * (archive_status(archive)->bytes_written - written)).text);
	require(archive_close(archive));
	print_levels(store);
}

static void write_day(const struct deck *deck, const char *store)
{
	struct archive *archive = archive_open(
		store, 16 * CAP, (struct notices){ .receive = text_print_notice }, &error);
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	char path[PATH_MAX];

	require(archive);
	for (int64_t now = 0; now < DAY; now += INTERVAL)
		play(archive, deck, now);
	require(archive_close(archive));
	text_copy(path, sizeof(path), store);
	for (size_t level = 1; level < RETENTION_LEVELS - 1; level++) {
		CLEANUP(store_folder_free) struct store_folder folder = { 0 };
		CLEANUP(buffer_free) struct buffer out = { 0 };
		struct rollup_level rollup = retention_level(CAP, level);

		require(store_list(path, &folder, &error));
		store_pack_begin(&out);
		require(rollup_segments(folder.segments.items, folder.segments.count, 0, &rollup,
					codec, &out, &error));
		snprintf(path, sizeof(path), "%s.%zu", store, level);
		require(file_replace(path, &out, &error));
	}
}

int main(int argc, char **argv)
{
	struct profile *all = profile_new();
	struct deck decks[3] = { 0 };

	require(argc == 4 && all &&
		store_read(argv[2], &STORE_QUERY_ALL, all, &(struct store_findings){ 0 }, &error));
	deal(&decks[0], all);
	roll_ahead(&decks[1], all, 1);
	roll_ahead(&decks[2], all, 2);
	profile_free(all);
	if (!strcmp(argv[1], "year"))
		fill_year(decks, argv[3]);
	else
		write_day(&decks[0], argv[3]);
	for (size_t i = 0; i < ARRAY_SIZE(decks); i++)
		deck_free(&decks[i]);
	return EXIT_SUCCESS;
}

/* The reel, snapshots in a store, and what the next boot makes of pstore. */
#include "unit.h"

#include <fcntl.h>

#include "base/file.h"
#include "blackbox/reel.h"
#include "blackbox/saving.h"
#include "blackbox/surge.h"
#include "profile/trace.h"
#include "store/landmarks.h"
#include "store/retention.h"
#include "store_fixture.h"

#define BLOCK (100 * MILLISECOND)
#define SAMPLES_IN_BLOCK 10
#define PMSG "sys/fs/pstore/pmsg-ramoops-0"

static const struct snapshot_settings settings = { .length = 30 * SECOND, .share = 10 };

/* A service that takes 100 samples a second, and stores an interval every 10 s. */
struct service {
	uint8_t boot;
	int64_t now;
	struct reel *reel;
	struct pmsg pmsg;
	struct store_writer *writer;
	struct profile *open;
	struct span span;
};

static void write_file(const char *path, const void *bytes, size_t size)
{
	file_make_parents(path);

	CLEANUP(closep) int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

	assert_true(file_write_all(fd, bytes, size));
}

static void start(struct service *service, uint8_t boot, uint64_t cap)
{
	struct recovery recovery = { "store", settings, .present.boot_id = { boot } };
	struct error error;

	*service = (struct service){ .boot = boot, .now = SECOND, .reel = reel_new() };
	reel_set_limits(service->reel, (struct reel_limits){ settings.length, 1 << 20, 4 << 10 });
	service->writer = store_writer_open("store", cap, &error);
	assert_works(store_writer_begin, service->writer);
	remains_read(&recovery.remains, ".");
	assert_works(save_last_boot, service->writer, &recovery);
	buffer_free(&recovery.remains.pmsg);
	write_file("dev/pmsg0", "", 0);
	pmsg_open(&service->pmsg, ".");
}

static void run_a_block(struct service *service)
{
	struct reel_notes notes = { &service->span, "hardware", "cycles", 100, 4 };

	if (!service->open) {
		service->open = fixture_profile((uint64_t)service->now, 300);
		memset(service->open->amounts.items, 0,
		       service->open->rows.count * sizeof(struct amount));
		service->span = fixture_span(service->boot, service->now, 0, service->open);
		span_free(&service->span);
		service->span.wall_offset += service->boot * DAY;
	}
	for (int i = 0; i < SAMPLES_IN_BLOCK; i++) {
		service->now += BLOCK / SAMPLES_IN_BLOCK;

		uint32_t row =
			(uint32_t)(service->now / FIXTURE_PERIOD) % service->open->rows.count;

		trace_add(service->open, *profile_row(service->open, row),
			  amount_of(1, FIXTURE_PERIOD), service->now);
	}
	service->span.end = service->now;
	if (service->now - service->span.start < 10 * SECOND) {
		pmsg_write(&service->pmsg, reel_add(service->reel, service->open, &notes));
		return;
	}
	pmsg_write(&service->pmsg, reel_finish(service->reel, service->open, &notes));
	assert_works(store_writer_add, service->writer, &service->span, service->open);
	profile_free(TAKE(service->open));
}

static void run_for(struct service *service, int64_t time)
{
	for (; time > 0; time -= BLOCK)
		run_a_block(service);
}

/* pstore keeps the end of what was written, from the middle of a block on. */
static void reset(struct service *service, size_t ring_size)
{
	CLEANUP(buffer_free) struct buffer written = { 0 };

	file_read(&written, "dev/pmsg0");
	ring_size = MIN(ring_size, written.count);
	write_file(PMSG, written.items + written.count - ring_size, ring_size);
	pmsg_close(&service->pmsg);
	reel_free(service->reel);
	profile_free(service->open);
	store_writer_free(service->writer);
}

static void boot_briefly(uint8_t boot)
{
	struct service service;

	start(&service, boot, 64 << 20);
	run_for(&service, 10 * SECOND);
	reset(&service, 0);
}

static struct landmarks read_landmarks(void)
{
	CLEANUP(store_set_free)
	struct store_set set = { .paths = (const char *const[]){ "store" }, .count = 1 };
	struct landmarks landmarks = { 0 };

	assert_works(landmarks_read, &set, &STORE_QUERY_ALL, &landmarks);
	return landmarks;
}

static enum boot_ending ending_of(int32_t boot)
{
	CLEANUP(landmarks_free) struct landmarks landmarks = read_landmarks();
	const struct landmark *ending = landmarks_ending(&landmarks, "kiosk", boot);

	return ending ? ending->span.ending : ENDING_NONE;
}

static size_t count_snapshots(struct store_query *newest)
{
	CLEANUP(landmarks_free) struct landmarks landmarks = read_landmarks();
	size_t count = 0;

	*newest = STORE_QUERY_ALL;
	vec_for_each(landmark, &landmarks.all) {
		if (landmark_is_snapshot(landmark)) {
			landmark_choose(landmark, newest);
			count++;
		}
	}
	return count;
}

static uint64_t samples_of(struct store_query query)
{
	struct store_sums sums;

	assert_works(read_sums, "store", query, &sums);
	assert_int_equal(sums.weight, sums.samples * FIXTURE_PERIOD);
	assert_int_equal(sums.findings.damaged, 0);
	return sums.samples;
}

static uint64_t samples_of_boot(int32_t boot)
{
	struct store_query query = STORE_QUERY_ALL;

	query.boots = (struct boot_choice){ .newest = boot, .is_only = true };
	return samples_of(query);
}

static void save(struct service *service)
{
	CLEANUP(buffer_free) struct buffer blocks = { 0 };
	struct span span = { .snapshot.name = "asked" };

	reel_copy(service->reel, &blocks);
	assert_works(save_snapshot, service->writer, reader_of(blocks.items, blocks.count),
		     &settings, &span);
}

static void a_snapshot_has_the_last_seconds_and_any_period_of_them_exactly(UNUSED void **state)
{
	struct service service;
	struct store_query query;

	start(&service, 1, 64 << 20);
	run_for(&service, 45 * SECOND);
	save(&service);
	assert_int_equal(count_snapshots(&query), 1);
	assert_int_equal(samples_of(query), 3000);
	query.until = span_wall_end(&service.span) - 4500 * MILLISECOND;
	query.since = query.until - 600 * MILLISECOND;
	assert_int_equal(samples_of(query), 60);
	assert_int_equal(samples_of(STORE_QUERY_ALL), 4000);
	reset(&service, 0);
}

static void the_reel_keeps_within_its_bytes(UNUSED void **state)
{
	CLEANUP(buffer_free) struct buffer blocks = { 0 };
	struct service service;

	start(&service, 1, 64 << 20);
	reel_set_limits(service.reel, (struct reel_limits){ MINUTE, 16 << 10, 4 << 10 });
	run_for(&service, MINUTE);
	reel_copy(service.reel, &blocks);
	assert_in_range(blocks.count, 8 << 10, 16 << 10);
	reset(&service, 0);
}

static void snapshots_keep_to_their_share_and_outlive_roll_ups(UNUSED void **state)
{
	struct service service;
	struct store_query query;
	uint64_t bytes = 0;

	start(&service, 1, RETENTION_MIN_CAP);
	for (int i = 0; i < 12; i++) {
		run_for(&service, 30 * SECOND);
		save(&service);
		assert_true(folder_bytes("store") <= RETENTION_MIN_CAP);
	}

	size_t count = count_snapshots(&query);
	CLEANUP(store_folder_free) struct store_folder folder = { 0 };

	run_for(&service, HOUR);
	assert_works(store_list, "store", &folder);
	assert_true(folder.segments.items->header.level > 0);
	vec_for_each(file, &folder.snapshots)
		bytes += file->size;
	assert_in_range(bytes, 1, RETENTION_MIN_CAP / 10);
	assert_in_range(count, 2, 11);
	assert_int_equal(count_snapshots(&query), count);
	assert_int_equal(query.snapshot.number, 12);
	assert_int_equal(samples_of(query), 3000);
	reset(&service, 0);
}

static void the_next_boot_stores_what_was_missing_once(UNUSED void **state)
{
	struct service service;
	struct store_query query;

	start(&service, 1, 64 << 20);
	run_for(&service, 47 * SECOND);
	reset(&service, 24 << 10);
	write_file("sys/class/watchdog/watchdog0/bootstatus", "32\n", 3);
	/* The service dies before its first interval, and is started again. */
	start(&service, 2, 64 << 20);
	assert_int_equal(link(PMSG, "kept"), 0);
	assert_int_equal(unlink(PMSG), 0);
	reset(&service, 0);
	assert_int_equal(rename("kept", PMSG), 0);
	boot_briefly(2);
	assert_int_equal(samples_of_boot(-1), 4700);
	assert_int_equal(count_snapshots(&query), 1);
	assert_in_range(samples_of(query), 700, 2900);
	assert_int_equal(ending_of(-1), ENDING_WATCHDOG);
}

static void a_boot_that_stored_nothing_comes_through_too(UNUSED void **state)
{
	struct service service;

	boot_briefly(1);
	start(&service, 2, 64 << 20);
	run_for(&service, 3 * SECOND);
	reset(&service, SIZE_MAX);
	boot_briefly(3);
	assert_int_equal(samples_of_boot(-2), 1000);
	assert_int_equal(samples_of_boot(-1), 300);
	assert_int_equal(ending_of(-2), ENDING_UNKNOWN);
}

static void damage_and_foreign_bytes_lose_only_their_scene(UNUSED void **state)
{
	static const char foreign[] = "\xca\x52\xb0\x01\x05\0\0\0 a line of another program\n";
	CLEANUP(buffer_free) struct buffer kept = { 0 };
	struct service service;
	struct store_query query;

	start(&service, 1, 64 << 20);
	run_for(&service, 22 * SECOND);
	assert_true(file_write_all(service.pmsg.fd, foreign, sizeof(foreign)));
	run_for(&service, 5 * SECOND);
	reset(&service, SIZE_MAX);
	file_read(&kept, PMSG);
	kept.items[kept.count / 4] ^= 1;
	write_file(PMSG, kept.items, kept.count);
	boot_briefly(2);
	assert_int_equal(samples_of_boot(-1), 2700);
	count_snapshots(&query);
	assert_in_range(samples_of(query), 2000, 2690);

	write_file(PMSG, foreign, sizeof(foreign));
	boot_briefly(3);
	assert_int_equal(count_snapshots(&query), 1);
	assert_int_equal(samples_of(STORE_QUERY_ALL), 4700);
	assert_int_equal(ending_of(-1), ENDING_UNKNOWN);
}

static void systemds_archive_is_believed_only_of_the_last_boot(UNUSED void **state)
{
	const char *archive = "var/lib/systemd/pstore/pmsg-ramoops-0";
	struct service service;
	struct store_query query;

	start(&service, 1, 64 << 20);
	run_for(&service, 12 * SECOND);
	reset(&service, SIZE_MAX);
	file_make_parents(archive);
	assert_int_equal(rename(PMSG, archive), 0);
	boot_briefly(2);
	boot_briefly(3);
	assert_int_equal(count_snapshots(&query), 1);
	assert_int_equal(samples_of(STORE_QUERY_ALL), 3200);
}

static void a_panic_counts_only_for_its_own_boot(UNUSED void **state)
{
	const char *log = "sys/fs/pstore/dmesg-ramoops-0";
	struct timespec at = { .tv_sec = (time_t)((FIXTURE_EPOCH + DAY) / SECOND + 15) };

	boot_briefly(1);
	write_file(log, "Panic#1 Part1\n", 14);
	assert_int_equal(utimensat(AT_FDCWD, log, (struct timespec[]){ at, at }, 0), 0);
	boot_briefly(2);
	boot_briefly(3);
	assert_int_equal(ending_of(-2), ENDING_PANIC);
	assert_int_equal(ending_of(-1), ENDING_UNKNOWN);
}

static void a_period_cuts_waits_to_fit(UNUSED void **state)
{
	CLEANUP(profile_freep) struct profile *whole = profile_new();
	struct row wait = { .event = profile_add_string(whole, "wait") };
	struct span span = { .end = 1000 };

	trace_add(whole, wait, amount_of(1, 50), 100);
	trace_add(whole, wait, amount_of(1, 150), 300);
	trace_add(whole, wait, amount_of(0, 100), 500);
	trace_add(whole, wait, amount_of(1, 400), 900);
	trace_add(whole, wait, amount_of(1, 50), 1000);

	CLEANUP(profile_freep) struct profile *part = trace_clip(whole, &span, 200, 600);

	assert_int_equal(profile_total(part, "wait").weight, 100 + 100 + 100);
	assert_int_equal(profile_total(part, "wait").samples, 2);
	assert_int_equal(span.end - span.start, 400);
}

static void a_surge_is_a_lasting_rise_and_told_once_a_minute(UNUSED void **state)
{
	struct surge surge = { 0 };
	uint64_t busy = 0;

	for (int second = 1; second < 200; second++) {
		bool is_high = second == 10 || (second >= 20 && second < 25) ||
			       (second >= 40 && second < 45) || second >= 100;

		busy += is_high ? 3 * SECOND / 2 : SECOND / 2;
		assert_int_equal(surge_has_begun(&surge, busy, second * SECOND),
				 second == 21 || second == 101);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_snapshot_has_the_last_seconds_and_any_period_of_them_exactly),
		scratch_test(the_reel_keeps_within_its_bytes),
		scratch_test(snapshots_keep_to_their_share_and_outlive_roll_ups),
		scratch_test(the_next_boot_stores_what_was_missing_once),
		scratch_test(a_boot_that_stored_nothing_comes_through_too),
		scratch_test(damage_and_foreign_bytes_lose_only_their_scene),
		scratch_test(systemds_archive_is_believed_only_of_the_last_boot),
		scratch_test(a_panic_counts_only_for_its_own_boot),
		cmocka_unit_test(a_period_cuts_waits_to_fit),
		cmocka_unit_test(a_surge_is_a_lasting_rise_and_told_once_a_minute),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

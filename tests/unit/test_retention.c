/* The daemon's store on a simulated clock. */
#include "unit.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "archive.h"
#include "store/retention.h"
#include "store_fixture.h"

enum {
	SAMPLES = 40
};

static struct archive *open_archive(uint64_t cap)
{
	struct error error;
	struct archive *archive = archive_open("store", cap, (struct notices){ 0 }, &error);

	assert_non_null(archive);
	return archive;
}

static void add(struct archive *archive, uint8_t boot, int64_t start, int64_t length,
		const char *phase)
{
	CLEANUP(profile_freep)
	struct profile *profile = fixture_profile((uint64_t)(start / length), SAMPLES);
	CLEANUP(span_free) struct span span = fixture_span(boot, start, length, profile);

	text_copy(span.phase, sizeof(span.phase), phase);
	archive_add(archive, &span, profile, length);
}

struct walk {
	struct span last;
	uint64_t busy;
	int64_t longest;
};

static bool check_order(void *context, struct segment_cursor *cursor, UNUSED struct error *error)
{
	struct walk *walk = context;
	const struct span *span = &cursor->span;

	assert_true(span_same_boot(span, &walk->last) ? span->start == walk->last.end
						      : span->boot_id[0] > walk->last.boot_id[0]);
	vec_for_each(load, &span->loads)
		walk->busy += load->busy;
	walk->longest = MAX(walk->longest, span->end - span->start);
	walk->last = *span;
	return true;
}

static struct walk walk_store(void)
{
	struct store_findings findings = { 0 };
	struct walk walk = { 0 };

	assert_works(store_visit, "store", &STORE_QUERY_ALL, check_order, &walk, &findings);
	return walk;
}

static void roll_ups_keep_totals_phases_and_boots_apart(UNUSED void **state)
{
	const unsigned per_boot = 400;
	struct store_query query = STORE_QUERY_ALL;
	struct store_sums sums;

	/* Every boot starts at the same wall-clock time, as on a board with no clock battery. */
	for (uint8_t boot = 1; boot <= 3; boot++) {
		struct archive *archive = open_archive(RETENTION_MIN_CAP);

		for (unsigned i = 0; i < per_boot; i++) {
			add(archive, boot, i * 10 * SECOND, 10 * SECOND,
			    i >= 7 && i < 20 ? "start-up" : "");
			assert_true(folder_bytes("store") <= RETENTION_MIN_CAP);
		}
		assert_true(archive_close(archive));
	}
	assert_works(read_sums, "store", query, &sums);
	assert_int_equal(sums.samples, 3 * per_boot * SAMPLES);
	assert_int_equal(sums.weight, sums.samples * FIXTURE_PERIOD);
	assert_int_equal(sums.lost, 3 * per_boot);
	assert_true(walk_store().longest >= 10 * MINUTE);
	assert_int_equal(walk_store().busy, 3 * per_boot * 20 * SECOND);
	query.selection.phase = "start-up";
	assert_works(read_sums, "store", query, &sums);
	assert_int_equal(sums.samples, 3 * 13 * SAMPLES);
}

static void roll_ups_keep_firmware_versions_apart(UNUSED void **state)
{
	struct archive *archive = open_archive(RETENTION_MIN_CAP);
	struct store_query query = STORE_QUERY_ALL;
	struct store_sums sums;

	for (unsigned i = 0; i < 1200; i++) {
		CLEANUP(profile_freep) struct profile *profile = fixture_profile(i, SAMPLES);
		CLEANUP(span_free)
		struct span span = fixture_span(1, i * 10 * SECOND, 10 * SECOND, profile);

		strcpy(span.firmware, i < 7 ? "1.4" : "1.5");
		archive_add(archive, &span, profile, 10 * SECOND);
	}
	assert_true(archive_close(archive));
	query.selection.firmware = "1.4";
	assert_works(read_sums, "store", query, &sums);
	assert_int_equal(sums.findings.intervals, 1);
	assert_int_equal(sums.samples, 7 * SAMPLES);
}

static void thirty_days_stay_in_the_cap(UNUSED void **state)
{
	struct archive *archive = open_archive(RETENTION_MIN_CAP);
	CLEANUP(profile_freep) struct profile *profile = fixture_profile(1, 3);
	struct store_query last_day = { .since = FIXTURE_EPOCH + 29 * DAY, .until = INT64_MAX };
	struct store_sums sums;

	for (int64_t start = 0; start < 30 * DAY; start += MINUTE) {
		CLEANUP(span_free) struct span span = fixture_span(1, start, MINUTE, profile);

		archive_add(archive, &span, profile, MINUTE);
		if (start % HOUR == 0)
			assert_true(folder_bytes("store") <= RETENTION_MIN_CAP);
	}
	assert_true(archive_close(archive));
	assert_int_equal(walk_store().busy, 2 * 30 * DAY);
	assert_works(read_sums, "store", last_day, &sums);
	assert_int_equal(sums.samples, 3 * DAY / MINUTE);
}

static uint64_t samples_in(const char *phase, int64_t until)
{
	struct store_query query = { .since = INT64_MIN,
				     .until = FIXTURE_EPOCH + until,
				     .selection.phase = phase };
	struct store_sums sums;

	assert_works(read_sums, "store", query, &sums);
	return sums.samples;
}

static void marks_evict_nothing_and_keep_their_totals(UNUSED void **state)
{
	struct archive *archive = open_archive(2 * RETENTION_MIN_CAP);
	char name[16];

	for (int64_t hour = 0; hour < 96; hour++)
		add(archive, 1, hour * HOUR, HOUR, "");
	for (int64_t second = 0; second < 3000; second++)
		add(archive, 1, 4 * DAY + second * SECOND, SECOND, second % 3 ? "idle" : "busy");
	for (int64_t second = 3000; second < 6000; second++) {
		snprintf(name, sizeof(name), "job %d", (int)second);
		add(archive, 1, 4 * DAY + second * SECOND, SECOND, name);
	}
	assert_true(archive_close(archive));
	assert_int_equal(samples_in(NULL, 4 * DAY), 96 * SAMPLES);
	assert_int_equal(samples_in(NULL, 5 * DAY), 6096 * SAMPLES);
	assert_int_equal(samples_in("job 5999", 5 * DAY), SAMPLES);
}

static void few_phases_with_many_marks_stay_exact(UNUSED void **state)
{
	struct archive *archive = open_archive(RETENTION_MIN_CAP);

	for (int64_t second = 0; second < 3000; second++)
		add(archive, 1, second * SECOND, SECOND, second % 3 ? "idle" : "busy");
	assert_true(archive_close(archive));
	assert_true(walk_store().longest > MINUTE);
	assert_int_equal(samples_in("busy", DAY), 1000 * SAMPLES);
}

static void a_lowered_cap_is_met_and_other_files_count(UNUSED void **state)
{
	const uint64_t cap = 2 * RETENTION_MIN_CAP;
	struct archive *archive = open_archive(8 * cap);
	CLEANUP(closep) int other = open("store/notes", O_WRONLY | O_CREAT, 0600);
	struct store_sums sums;
	unsigned count = 0;

	assert_int_equal(ftruncate(other, (off_t)RETENTION_MIN_CAP), 0);
	while (folder_bytes("store") < cap * 5 / 4)
		add(archive, 1, count++ * SECOND, SECOND, "");
	archive_set_cap(archive, cap);
	add(archive, 1, count++ * SECOND, SECOND, "");
	assert_true(folder_bytes("store") <= cap);

	/* Where giving up history would not help, none is given up. */
	assert_int_equal(ftruncate(other, (off_t)cap), 0);
	archive_set_cap(archive, cap - 1);
	add(archive, 1, count * SECOND, SECOND, "");
	assert_non_null(strstr(archive_status(archive)->problem, "other files"));
	assert_false(archive_close(archive));
	assert_works(read_sums, "store", STORE_QUERY_ALL, &sums);
	assert_int_equal(sums.samples, count * SAMPLES);
}

/* `written` counts the intervals that archive_add() has finished. */
/* A cap just above the store's size leaves no room for a roll-up beside its inputs. */
static void a_slightly_lowered_cap_costs_no_samples(UNUSED void **state)
{
	struct archive *archive = open_archive(4 * RETENTION_MIN_CAP);
	unsigned count = 0;

	while (folder_bytes("store") < 2 * RETENTION_MIN_CAP)
		add(archive, 1, count++ * SECOND, SECOND, "");
	archive_set_cap(archive, folder_bytes("store") + 600);
	add(archive, 1, count++ * SECOND, SECOND, "");
	assert_true(archive_close(archive));
	assert_int_equal(samples_in(NULL, DAY), count * SAMPLES);
}

static _Noreturn void write_for_ever(uint64_t cap, volatile uint64_t *written)
{
	struct archive *archive = open_archive(cap);

	for (;; ++*written)
		add(archive, 1, (int64_t)*written * SECOND, SECOND, "");
}

static void kills_in_the_middle_of_writes_lose_nothing_finished(UNUSED void **state)
{
	const uint64_t cap = 1 << 20;
	volatile uint64_t *written = mmap(NULL, sizeof(*written), PROT_READ | PROT_WRITE,
					  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	uint64_t random = 1, kills = 100;
	struct store_sums sums;

	for (uint64_t kill_number = 0; kill_number < kills; kill_number++) {
		uint64_t goal = *written + 25 + next_random(&random) % 20;
		pid_t writer = fork();

		if (!writer)
			write_for_ever(cap, written);
		while (*written < goal) {
			assert_int_equal(waitpid(writer, NULL, WNOHANG), 0);
			usleep(next_random(&random) % 500);
		}
		kill(writer, SIGKILL);
		waitpid(writer, NULL, 0);
		assert_true(folder_bytes("store") <= cap);
	}
	assert_works(read_sums, "store", STORE_QUERY_ALL, &sums);
	/* A writer may die between its write and its count. */
	assert_in_range(sums.samples, *written * SAMPLES, (*written + kills) * SAMPLES);
	assert_int_equal(sums.findings.damaged, 0);
	assert_true(sums.findings.intervals < *written);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(roll_ups_keep_totals_phases_and_boots_apart),
		scratch_test(roll_ups_keep_firmware_versions_apart),
		scratch_test(thirty_days_stay_in_the_cap),
		scratch_test(marks_evict_nothing_and_keep_their_totals),
		scratch_test(few_phases_with_many_marks_stay_exact),
		scratch_test(a_lowered_cap_is_met_and_other_files_count),
		scratch_test(a_slightly_lowered_cap_costs_no_samples),
		scratch_test(kills_in_the_middle_of_writes_lose_nothing_finished),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

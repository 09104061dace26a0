/* From records to profiles, on a kernel that writes what each test says. */
#include "fake_kernel.h"

#include "recorder/recorder.h"

#define TIMER PERF_COUNT_SW_CPU_CLOCK

static struct recorder *start(const char *events)
{
	static const struct file_access no_files = NO_FILES;
	struct recorder_options options = { .request = { .events = events, .rate = 100 },
					    .access = &no_files };
	struct error error;
	struct recorder *recorder = recorder_new(&options, &error);

	assert_non_null(recorder);
	return recorder;
}

static struct profile *take_after(struct recorder *recorder, int64_t time)
{
	CLEANUP(span_free) struct span span = { 0 };

	fake.now += time;

	struct profile *profile = recorder_take(recorder, &span);

	assert_non_null(profile);
	assert_int_equal(span.end - span.start, time);
	assert_int_equal(span.wall_offset, FAKE_WALL_OFFSET);
	return profile;
}

static void sample_at(uint32_t pid, uint64_t pc)
{
	fake_sample(fake_cpu(0), TIMER,
		    (struct test_sample){ .pid = pid, .time = fake.now, .pc = pc });
}

static const char *leaf_path(const struct profile *profile, uint32_t row, uint64_t *offset)
{
	const struct frame *frame = profile_frame(
		profile, profile_stack(profile, profile_row(profile, row)->stack)->frame);

	*offset = frame->offset;
	return profile_string(profile, profile_object(profile, frame->object)->path);
}

static void every_sample_is_in_a_row_mapped_or_not(UNUSED void **state)
{
	CLEANUP(recorder_freep) struct recorder *recorder = start("cpu-clock:u");
	struct mmap_record program = code_at(0x1000, 0x1000, "/bin/server");
	uint64_t offset;

	program.offset = 0x7000;
	fake_write(fake_cpu(0), exec_bytes(10, "server", fake.now));
	fake_write(fake_cpu(0), mmap_bytes(10, program, fake.now));
	fake_write(fake_cpu(0), mmap_bytes(10, code_at(0x5000, 0x1000, "//anon"), fake.now));
	fake_write(fake_cpu(0), task_bytes(PERF_RECORD_FORK, 10, 11, 11, fake.now));
	for (int i = 0; i < 3; i++)
		sample_at(11, 0x1010);
	sample_at(11, 0x5010);
	sample_at(11, 0x9000);

	CLEANUP(profile_freep) struct profile *profile = take_after(recorder, SECOND);

	assert_int_equal(profile->rows.count, 3);
	assert_int_equal(profile_total(profile, "cpu-clock:u").samples, 5);
	assert_int_equal(profile->amounts.items[0].weight, 30 * MILLISECOND);
	assert_string_equal(leaf_path(profile, 0, &offset), "/bin/server");
	assert_int_equal(offset, 0x7010);
	assert_string_equal(leaf_path(profile, 1, &offset), "[anon]");
	assert_string_equal(leaf_path(profile, 2, &offset), "");
	assert_string_equal(profile_label(profile, profile_row(profile, 0)->labels, LABEL_PID),
			    "11");
}

static void nothing_of_one_profile_is_taken_for_the_next(UNUSED void **state)
{
	CLEANUP(recorder_freep) struct recorder *recorder = start("cpu-clock:u");
	uint64_t offset;

	for (uint32_t pid = 10; pid <= 11; pid++) {
		fake_write(fake_cpu(0), exec_bytes(pid, pid == 10 ? "first" : "second", fake.now));
		fake_write(fake_cpu(0),
			   mmap_bytes(pid, code_at(0x1000, 0x1000, pid == 10 ? "/bin/a" : "/bin/b"),
				      fake.now));
		sample_at(pid, 0x1000);
	}
	profile_free(take_after(recorder, SECOND));
	sample_at(11, 0x1000);

	CLEANUP(profile_freep) struct profile *profile = take_after(recorder, SECOND);

	assert_int_equal(profile->rows.count, 1);
	assert_string_equal(leaf_path(profile, 0, &offset), "/bin/b");
	assert_string_equal(profile_label(profile, profile_row(profile, 0)->labels, LABEL_PROCESS),
			    "second");
}

static uint64_t fact_number(const struct profile *profile, const char *key, const char *text)
{
	struct fact fact;

	for (uint32_t cursor = 0; profile_next_fact(profile, key, &cursor, &fact);)
		if (!strcmp(fact.text, text))
			return fact.number;
	return 0;
}

static void each_rate_is_noted_for_the_time_that_it_held(UNUSED void **state)
{
	CLEANUP(recorder_freep) struct recorder *recorder = start("cpu-clock:u");
	CLEANUP(span_free) struct span span = { 0 };

	fake.now += 3 * SECOND;
	recorder_set_divisor(recorder, 2);
	fake.now += 7 * SECOND;

	CLEANUP(profile_freep) struct profile *profile = recorder_take(recorder, &span);

	assert_int_equal(fact_number(profile, FACT_RATE, "100"), 3 * SECOND);
	assert_int_equal(fact_number(profile, FACT_RATE, "50"), 7 * SECOND);
	assert_int_equal(fact_number(profile, FACT_MODE, "timer"), 10 * SECOND);
}

static void a_suspend_is_a_gap_between_intervals(UNUSED void **state)
{
	CLEANUP(recorder_freep) struct recorder *recorder = start("cpu-clock:u");
	CLEANUP(span_free) struct span after = { 0 };

	assert_false(recorder_has_slept(recorder));
	fake.slept = HOUR;
	assert_true(recorder_has_slept(recorder));

	CLEANUP(profile_freep) struct profile *before = take_after(recorder, SECOND);

	assert_int_equal(profile_fact_sum(before, FACT_DURATION), SECOND);
	assert_false(recorder_has_slept(recorder));
	fake.now += SECOND;
	profile_free(recorder_take(recorder, &after));
	assert_int_equal(after.start, fake.now + HOUR - SECOND);
	assert_int_equal(after.loads.items[0].end - after.loads.items[0].start, SECOND);
}

static void events_that_need_no_timer_are_in_software_mode(UNUSED void **state)
{
	CLEANUP(recorder_freep) struct recorder *recorder = start("page-faults:u");
	CLEANUP(profile_freep) struct profile *profile = take_after(recorder, SECOND);

	assert_int_equal(fact_number(profile, FACT_MODE, "software"), SECOND);
}

static void a_sleeping_core_gives_no_samples(UNUSED void **state)
{
	CLEANUP(recorder_freep) struct recorder *recorder = start("cpu-clock");

	fake_sample(fake_cpu(0), TIMER,
		    (struct test_sample){ .pid = 0, .time = fake.now, .in_kernel = true });
	fake_sample(fake_cpu(0), TIMER,
		    (struct test_sample){ .pid = 10, .time = fake.now, .in_kernel = true });

	CLEANUP(profile_freep) struct profile *profile = take_after(recorder, SECOND);

	assert_int_equal(profile_total(profile, NULL).samples, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fake_test(every_sample_is_in_a_row_mapped_or_not),
		fake_test(nothing_of_one_profile_is_taken_for_the_next),
		fake_test(each_rate_is_noted_for_the_time_that_it_held),
		fake_test(a_suspend_is_a_gap_between_intervals),
		fake_test(events_that_need_no_timer_are_in_software_mode),
		fake_test(a_sleeping_core_gives_no_samples),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The sampler, on a kernel that writes what each test says. */
#include "fake_kernel.h"

#include "profile/profile.h"
#include "sampler/core_clock.h"
#include "sampler/sampler.h"

#define TIMER PERF_COUNT_SW_CPU_CLOCK
#define FAULTS PERF_COUNT_SW_PAGE_FAULTS

struct heard {
	int64_t time;
	int cpu;
	char process[TASK_NAME_SIZE];
	uint64_t weights[2];
};

struct rig {
	struct file_access access;
	unsigned scans, plans_ended;
	struct live_tasks *tasks;
	struct plan plan;
	struct sampler *sampler;
	struct heard heard[8];
	size_t count;
	uint64_t lost;
};

static void hear_sample(void *context, const struct sample *sample,
			const uint64_t weights[MAX_EVENTS])
{
	struct rig *rig = context;
	struct heard *heard = &rig->heard[rig->count++];

	*heard = (struct heard){
		sample->record.time, sample->record.cpu, "", { weights[0], weights[1] }
	};
	memcpy(heard->process, sample->process->name, TASK_NAME_SIZE);
}

static void hear_fact(void *context, const char *key, UNUSED const char *text, uint64_t number)
{
	struct rig *rig = context;

	if (!strcmp(key, FACT_LOST))
		rig->lost += number;
}

static void hear_end(void *context)
{
	((struct rig *)context)->plans_ended++;
}

static void start(struct rig *rig, const char *events)
{
	struct sampling_request request = { .events = events, .rate = 100 };
	struct sampler_sink sink = { hear_sample, hear_fact, hear_end, rig };
	struct error error;

	rig->access = (struct file_access)NO_FILES;
	rig->access.context = &rig->scans;
	rig->tasks = live_tasks_new(&(struct live_tasks_options){ .access = &rig->access });
	assert_works(plan_make, &request, &rig->plan);
	rig->sampler =
		sampler_new(&request, &rig->plan, rig->tasks, sink, (struct notices){ 0 }, &error);
	assert_non_null(rig->sampler);
}

static void rig_free(struct rig *rig)
{
	sampler_free(rig->sampler);
	live_tasks_free(rig->tasks);
}

static void drain_at(struct rig *rig, int64_t time)
{
	fake.now = time;
	sampler_drain(rig->sampler, time);
}

static void records_of_all_cpus_come_in_time_order_up_to_now(UNUSED void **state)
{
	CLEANUP(rig_free) struct rig rig = { 0 };
	int first = fake_cpu(0), last = fake_cpu(1);

	start(&rig, NULL);
	fake_write(last, exec_bytes(10, "before", HOUR + 1));
	fake_sample(first, TIMER, (struct test_sample){ .pid = 10, .time = HOUR + 2 });
	fake_write(first, exec_bytes(10, "after", HOUR + 3));
	fake_sample(last, TIMER, (struct test_sample){ .pid = 10, .time = HOUR + 4 });
	fake_sample(first, TIMER, (struct test_sample){ .pid = 10, .time = HOUR + 9 });
	drain_at(&rig, HOUR + 5);
	assert_int_equal(rig.count, 2);
	assert_string_equal(rig.heard[0].process, "before");
	assert_string_equal(rig.heard[1].process, "after");
	assert_int_equal(rig.heard[1].time, HOUR + 4);
	assert_int_equal(rig.heard[1].cpu, last);
	drain_at(&rig, HOUR + 9);
	assert_int_equal(rig.count, 3);
}

static void a_loss_is_counted_and_the_processes_are_read_again(UNUSED void **state)
{
	CLEANUP(rig_free) struct rig rig = { 0 };

	start(&rig, NULL);
	rig.scans = 0;
	drain_at(&rig, HOUR + 2 * SECOND);
	assert_int_equal(rig.scans, 0);
	fake_write(fake_cpu(0), lost_bytes(17, fake.now));
	drain_at(&rig, HOUR + 3 * SECOND);
	assert_int_equal(rig.lost, 17);
	assert_int_equal(rig.scans, 1);
}

static void a_lower_rate_makes_each_sample_weigh_more(UNUSED void **state)
{
	CLEANUP(rig_free) struct rig rig = { 0 };
	int cpu = fake_cpu(0);

	start(&rig, NULL);
	fake_sample(cpu, TIMER, (struct test_sample){ .pid = 10, .time = HOUR });
	sampler_set_divisor(rig.sampler, 4);
	fake_sample(cpu, TIMER, (struct test_sample){ .pid = 10, .time = HOUR });
	drain_at(&rig, HOUR);
	assert_int_equal(rig.plans_ended, 1);
	assert_int_equal(rig.heard[0].weights[0], 10 * MILLISECOND);
	assert_int_equal(rig.heard[1].weights[0], 40 * MILLISECOND);
	assert_in_range(fake.events[fake_source(cpu, TIMER)].period, 38 * MILLISECOND,
			42 * MILLISECOND);
}

static void the_period_is_never_round_and_its_errors_do_not_add_up(UNUSED void **state)
{
	CLEANUP(rig_free) struct rig rig = { 0 };
	int cpu = fake_cpu(0);
	int64_t error = 0;

	start(&rig, NULL);
	for (int i = 0; i < 10000; i++) {
		int64_t offset =
			(int64_t)fake.events[fake_source(cpu, TIMER)].period - 10 * MILLISECOND;

		assert_in_range(llabs(offset), MILLISECOND / 5, MILLISECOND / 2 + 1);
		error += offset;
		assert_in_range(llabs(error), 0, 13 * 10 * MILLISECOND);
		fake_sample(cpu, TIMER, (struct test_sample){ .pid = 10, .time = HOUR });
		rig.count = 0;
		drain_at(&rig, HOUR);
	}
}

static void the_timer_takes_the_place_of_cycles_wherever_they_are(UNUSED void **state)
{
	CLEANUP(rig_free) struct rig rig = { 0 };

	start(&rig, "page-faults,cycles:u");
	assert_int_equal(rig.plan.list.count, 2);
	assert_string_equal(rig.plan.list.events[0].name, "page-faults");
	assert_string_equal(rig.plan.list.events[1].name, "cpu-clock:u");
	fake_sample(fake_cpu(0), FAULTS,
		    (struct test_sample){ .pid = 10, .time = HOUR, .period = 33 });
	fake_sample(fake_cpu(0), TIMER,
		    (struct test_sample){ .pid = 10, .time = HOUR, .in_kernel = true });
	drain_at(&rig, HOUR);
	assert_int_equal(rig.heard[0].weights[0], 33);
	assert_int_equal(rig.heard[1].weights[1], 0);
}

static void no_event_asks_for_build_ids(UNUSED void **state)
{
	CLEANUP(rig_free) struct rig rig = { 0 };

	start(&rig, NULL);
	assert_true(fake.events[fake_source(fake_cpu(0), PERF_COUNT_SW_DUMMY)].attr.mmap2);
	assert_false(fake.was_asked_for_build_ids);
}

#define TOP_FREQUENCY 996000000
#define IDLE_STEP (10 * MILLISECOND)

/* Returns whether the share changed. */
static bool run_at(struct core_clock *clock, struct clock_reading *now, uint64_t megahertz,
		   int64_t busy)
{
	now->cycles += megahertz * (uint64_t)busy / 1000;
	now->busy += busy;
	return core_clock_adjust(clock, core_clock_advance(clock, *now, IDLE_STEP), IDLE_STEP,
				 TOP_FREQUENCY);
}

static void the_period_follows_the_clock_only_on_good_evidence(UNUSED void **state)
{
	struct core_clock clock = { .is_marked = true, .share = 1 };
	struct clock_reading now = { 0 };

	assert_false(run_at(&clock, &now, 396, 150 * MILLISECOND));
	assert_true(run_at(&clock, &now, 396, 150 * MILLISECOND));
	assert_int_equal((int)(clock.share * 1000), 397);
	assert_false(run_at(&clock, &now, 400, SECOND));
	/* Another profiler had the counter, which then looks slow. */
	now.time_off_counter += SECOND / 2;
	assert_false(run_at(&clock, &now, 198, SECOND));
	assert_true(run_at(&clock, &now, 5000, SECOND));
	assert_true(clock.share == 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fake_test(records_of_all_cpus_come_in_time_order_up_to_now),
		fake_test(a_loss_is_counted_and_the_processes_are_read_again),
		fake_test(a_lower_rate_makes_each_sample_weigh_more),
		fake_test(the_period_is_never_round_and_its_errors_do_not_add_up),
		fake_test(the_timer_takes_the_place_of_cycles_wherever_they_are),
		fake_test(no_event_asks_for_build_ids),
		cmocka_unit_test(the_period_follows_the_clock_only_on_good_evidence),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

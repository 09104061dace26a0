#include "sampler/selftest.h"

#include "base/clock.h"
#include "perf/records.h"
#include "perf/ring.h"

#define RING_SIZE (64 << 10)
#define TEST_PERIOD 250000
#define MAX_READS_IN_A_TICK 200

static const struct event cycles = { .type = PERF_TYPE_HARDWARE,
				     .config = PERF_COUNT_HW_CPU_CYCLES };

struct skids {
	VEC(uint64_t) cycles;
};

static void spin(int64_t duration)
{
	int64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + duration;

	/* Mostly in user mode, where interrupts are always on. */
	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		for (volatile unsigned turn = 0; turn < 20000; turn++)
			;
}

/*
 * The kernel's clock may tick only every 30 us, which is 3% of the test. An error of that size
 * would undo what keeps the period off round clocks, so this gives the first reading after a tick.
 */
static bool read_at_tick(int fd, struct perf_reading *reading)
{
	struct perf_reading first;

	if (!perf_read(fd, &first, sizeof(first)))
		return false;
	*reading = first;
	for (unsigned i = 0; i < MAX_READS_IN_A_TICK && reading->time_running == first.time_running;
	     i++)
		if (!perf_read(fd, reading, sizeof(*reading)))
			return false;
	return true;
}

static void test_counting(const struct perf_features *features, struct core_test *result)
{
	struct perf_event_attr attr = perf_attr(&cycles, features);
	struct perf_reading before = { 0 }, after = { 0 };

	attr.disabled = 0;
	attr.read_format = PERF_READ_TIMES;

	CLEANUP(closep) int fd = perf_open(&attr, 0, result->cpu, -1);
	bool ok = fd >= 0;

	/* Two readings: a counter stuck at zero reads as a constant 2^31 - 1. */
	spin(MILLISECOND / 10);
	ok = ok && read_at_tick(fd, &before);
	spin(MILLISECOND);
	ok = ok && read_at_tick(fd, &after);
	if (!ok)
		result->open_error = errno;
	else if (after.time_running <= before.time_running)
		result->open_error = EBUSY;
	if (result->open_error)
		return;

	double rate = (double)(after.count - before.count) * SECOND /
		      (double)(after.time_running - before.time_running);

	/* A stuck counter jumps by 2^31 whenever the task is switched in. */
	result->counts = rate > 1e6 && rate < 2e10;
	result->cycles_per_second = result->counts ? (uint64_t)rate : 0;
}

static void collect_skids(struct ring *ring, const struct perf_event_attr *attr,
			  struct skids *skids)
{
	struct sample_record sample;

	ring_refresh(ring);
	for (struct reader record; (record = ring_peek(ring)).left; ring_consume(ring)) {
		struct counter_value counter;

		if (record_type(record) != PERF_RECORD_SAMPLE ||
		    !record_parse_sample(record, attr, 0, &sample))
			continue;
		if (sample_next_value(&sample, &counter) &&
		    !vec_push(&skids->cycles, counter.value % attr->sample_period))
			return;
	}
}

static int compare_cycles(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void summarise_skids(struct skids *skids, struct core_test *result)
{
	size_t count = skids->cycles.count;

	result->samples = count;
	if (!count)
		return;
	vec_sort(&skids->cycles, compare_cycles);
	result->skid_median = skids->cycles.items[count / 2];
	result->skid_p99 = skids->cycles.items[count * 99 / 100];
	result->skid_max = skids->cycles.items[count - 1];
}

static void test_sampling(const struct perf_features *features, struct core_test_load load,
			  struct core_test *result)
{
	struct perf_event_attr attr = perf_attr(&cycles, features);
	CLEANUP(ring_unmap) struct ring ring = { 0 };
	struct skids skids = { 0 };
	uint64_t count = 0, goal = load.period * load.periods;
	int64_t give_up = clock_ns(CLOCK_THREAD_CPUTIME_ID) + 10 * SECOND;

	attr.sample_period = load.period;
	attr.sample_type = RECORD_SAMPLE_TYPE | PERF_SAMPLE_READ;

	CLEANUP(closep) int fd = perf_open(&attr, 0, result->cpu, -1);

	if (fd < 0 || !ring_map(&ring, fd, RING_SIZE) ||
	    !perf_control(fd, PERF_EVENT_IOC_ENABLE, 0)) {
		result->arm_error = errno;
		return;
	}
	result->is_armed = true;
	while (count < goal && clock_ns(CLOCK_THREAD_CPUTIME_ID) < give_up &&
	       perf_read(fd, &count, sizeof(count))) {
		spin(MILLISECOND / 2);
		collect_skids(&ring, &attr, &skids);
	}
	perf_control(fd, PERF_EVENT_IOC_DISABLE, 0);
	collect_skids(&ring, &attr, &skids);
	if (perf_read(fd, &count, sizeof(count)))
		result->expected = count / load.period;
	summarise_skids(&skids, result);
	vec_free(&skids.cycles);
}

void pmu_test_core(int cpu, const struct perf_features *features, struct core_test_load load,
		   struct core_test *result)
{
	cpu_set_t allowed, only;

	*result = (struct core_test){ .cpu = cpu };
	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	if (sched_getaffinity(0, sizeof(allowed), &allowed) < 0 ||
	    sched_setaffinity(0, sizeof(only), &only) < 0) {
		result->is_skipped = true;
		return;
	}
	test_counting(features, result);
	if (result->counts && load.periods)
		test_sampling(features, load, result);
	sched_setaffinity(0, sizeof(allowed), &allowed);
}

static enum pmu_verdict judge(const struct pmu_diagnosis *diagnosis,
			      const struct perf_features *features)
{
	enum pmu_routing routing = diagnosis->wiring.routing;
	size_t tested = 0, opened = 0, counting = 0, sampling = 0, refused = 0,
	       without_interrupt = 0;

	vec_for_each(core, &diagnosis->cores) {
		tested += !core->is_skipped;
		opened += !core->is_skipped && !core->open_error;
		counting += core->counts;
		sampling += core->samples > 0;
		without_interrupt += core->arm_error == EOPNOTSUPP;
		/* A core with no mode filter refuses the exclude_kernel that we had to ask for. */
		refused += core->open_error == EACCES || core->open_error == EPERM ||
			   core->arm_error == EPERM ||
			   (!features->sees_kernel && *diagnosis->wiring.driver &&
			    (core->open_error == EINVAL || core->open_error == EOPNOTSUPP));
	}
	if (refused)
		return PMU_NO_PERMISSION;
	vec_for_each(core, &diagnosis->cores)
		if (core->open_error == EBUSY)
			return PMU_IN_USE;
	if (!opened && !*diagnosis->wiring.driver)
		return PMU_ABSENT;
	if (counting < opened)
		return PMU_DEAD;
	if (routing == ROUTING_SHARED_LINE)
		return PMU_UNPATCHED;
	if (routing == ROUTING_SOME_CORES || opened < tested)
		return PMU_PARTIAL;
	if (routing == ROUTING_NO_INTERRUPT || without_interrupt == tested)
		return PMU_COUNTING_ONLY;
	return sampling < tested ? PMU_SILENT : PMU_WORKS;
}

bool pmu_diagnose_without(const cpu_set_t *left_out, const struct board_description *board,
			  const struct perf_features *features, unsigned periods,
			  struct pmu_diagnosis *diagnosis, struct error *error)
{
	cpu_set_t online;

	*diagnosis = (struct pmu_diagnosis){ 0 };
	pmu_wiring_read("", board, &diagnosis->wiring);
	cpus_read("", "online", &online);

	bool is_routed = diagnosis->wiring.routing == ROUTING_ALL_CORES;
	struct core_test_load load = { TEST_PERIOD, is_routed ? periods : 0 };

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		struct core_test core = { .cpu = cpu, .is_skipped = true, .is_left_out = true };

		if (!CPU_ISSET(cpu, &online))
			continue;
		if (!CPU_ISSET(cpu, left_out))
			pmu_test_core(cpu, features, load, &core);
		if (!vec_push(&diagnosis->cores, core))
			return fail_memory(error);

		uint64_t top_frequency = cpu_top_frequency(cpu);
		uint64_t speed = MAX(core.cycles_per_second, top_frequency);

		diagnosis->has_frequency_scaling |= top_frequency != 0;
		diagnosis->cycles_per_second = MAX(diagnosis->cycles_per_second, speed);
	}
	if (!diagnosis->cores.count)
		return fail(error, "cannot list the online CPUs; mount /sys");
	diagnosis->verdict = judge(diagnosis, features);
	return true;
}

bool pmu_diagnose(const struct board_description *board, const struct perf_features *features,
		  unsigned periods, struct pmu_diagnosis *diagnosis, struct error *error)
{
	cpu_set_t isolated;

	cpus_read_isolated("", &isolated);
	return pmu_diagnose_without(&isolated, board, features, periods, diagnosis, error);
}

void pmu_diagnosis_free(struct pmu_diagnosis *diagnosis)
{
	vec_free(&diagnosis->cores);
}

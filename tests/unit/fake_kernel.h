/*
 * A clock and a kernel that do as a test says. They take the place of base/clock.c and
 * perf/kernel.c at link time. The kernel has no PMU.
 */
#pragma once

#include "records_fixture.h"

#include <sys/eventfd.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "board/cpus.h"
#include "perf/kernel.h"

#define FAKE_WALL_OFFSET (20000 * DAY)
#define MAX_FAKE_FD 1024

struct fake_event {
	struct perf_event_attr attr;
	int cpu;
	bool is_enabled;
	uint64_t period;
	struct perf_event_mmap_page *ring;
	size_t ring_size;
};

static struct {
	int64_t now, slept, cpu_time;
	struct fake_event events[MAX_FAKE_FD]; /* by descriptor; the latest with each */
	uint64_t refused_period;	       /* an event with it cannot be opened for a CPU */
	bool was_asked_for_build_ids;
} fake;

static inline int reset_fake(void **state)
{
	memset(&fake, 0, sizeof(fake));
	fake.now = HOUR;
	return enter_scratch(state);
}

#define fake_test(test) cmocka_unit_test_setup_teardown(test, reset_fake, leave_scratch)

int64_t clock_ns(clockid_t clock)
{
	if (clock == CLOCK_MONOTONIC)
		return fake.now;
	if (clock == CLOCK_BOOTTIME)
		return fake.now + fake.slept;
	if (clock == CLOCK_REALTIME)
		return fake.now + fake.slept + FAKE_WALL_OFFSET;
	/* A little for each look, so that a wait for CPU time ends. */
	fake.cpu_time += 10000;
	return fake.cpu_time;
}

/* Headers before Linux 5.12 have no name for this bit of the flags, which follow read_format. */
static bool asks_for_build_ids(const struct perf_event_attr *attr)
{
	uint64_t flags;

	memcpy(&flags, (const char *)attr + offsetof(struct perf_event_attr, read_format) + 8,
	       sizeof(flags));
	return flags >> 34 & 1;
}

int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, UNUSED int group)
{
	bool is_refused =
		pid < 0 && attr->sample_period && attr->sample_period == fake.refused_period;

	if (attr->type != PERF_TYPE_SOFTWARE || is_refused) {
		errno = ENOENT;
		return -1;
	}

	int fd = eventfd(0, EFD_CLOEXEC);

	assert_in_range(fd, 0, MAX_FAKE_FD - 1);
	fake.events[fd] =
		(struct fake_event){ .attr = *attr, .cpu = cpu, .period = attr->sample_period };
	fake.was_asked_for_build_ids |= asks_for_build_ids(attr);
	return fd;
}

bool perf_control(int fd, unsigned long request, uintptr_t argument)
{
	if (request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_DISABLE)
		fake.events[fd].is_enabled = request == PERF_EVENT_IOC_ENABLE;
	if (request == PERF_EVENT_IOC_PERIOD)
		fake.events[fd].period = *(const uint64_t *)argument;
	if (request == PERF_EVENT_IOC_ID)
		*(uint64_t *)argument = (uint64_t)fd;
	return true;
}

/* Its times advance, as those of an event on a CPU that stays online. */
bool perf_read(UNUSED int fd, void *reading, size_t size)
{
	uint64_t words[] = { 0, (uint64_t)fake.now, (uint64_t)fake.now };

	memcpy(reading, words, size);
	return true;
}

void *perf_map(int fd, size_t size)
{
	fake.events[fd].ring =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	fake.events[fd].ring_size = size - (size_t)sysconf(_SC_PAGESIZE);
	return fake.events[fd].ring;
}

/* The first online CPU for 0, and the last for anything else. */
static inline int fake_cpu(int which)
{
	cpu_set_t online;
	int found = -1;

	cpus_read("", "online", &online);
	for (int cpu = 0; cpu < CPU_SETSIZE && (which || found < 0); cpu++)
		if (CPU_ISSET(cpu, &online))
			found = cpu;
	return found;
}

/* The descriptor of the event of that kind which is sampling that CPU. */
static inline int fake_source(int cpu, uint64_t config)
{
	for (int fd = 0; fd < MAX_FAKE_FD; fd++) {
		const struct fake_event *event = &fake.events[fd];

		if (event->is_enabled && event->cpu == cpu && event->attr.config == config)
			return fd;
	}
	assert_true(!"that CPU has such an event");
	return -1;
}

/* Takes over the record. */
static inline void fake_write(int cpu, struct buffer record)
{
	const struct fake_event *event = fake.events;

	while (!event->ring || event->cpu != cpu)
		assert_true(++event < fake.events + MAX_FAKE_FD);

	uint8_t *data = (uint8_t *)event->ring + sysconf(_SC_PAGESIZE);

	for (size_t i = 0; i < record.count; i++)
		data[event->ring->data_head++ % event->ring_size] = record.items[i];
	buffer_free(&record);
}

/* Of the timer, or of the software event `config`. It has no call chain. */
static inline void fake_sample(int cpu, uint64_t config, struct test_sample sample)
{
	int fd = fake_source(cpu, config);

	fake_write(cpu, sample_bytes(sample, (uint64_t)fd, &fake.events[fd].attr));
}

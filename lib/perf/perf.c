#include "perf/perf.h"

#include <sched.h>
#include <time.h>

#include "base/file.h"
#include "perf/records.h"

/* Cycles on one of the event counters. The ARMv7 driver never moves "cycles" there by itself. */
#define ARM_CYCLES_EVENT 0x11

static int try_target(const struct perf_event_attr *attr, pid_t pid, int cpu)
{
	CLEANUP(closep) int fd = perf_open(attr, pid, cpu, -1);

	return fd < 0 ? errno : 0;
}

int perf_try(const struct perf_event_attr *attr, int cpu)
{
	return try_target(attr, 0, cpu);
}

struct perf_event_attr perf_attr(const struct event *event, const struct perf_features *features)
{
	bool is_moved = features->avoids_cycle_counter && event_is_cycles(event);

	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = is_moved ? PERF_TYPE_RAW : event->type,
		.config = is_moved ? ARM_CYCLES_EVENT : event->config,
		.config1 = event->config1,
		.disabled = 1,
		.exclude_kernel = !features->sees_kernel,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

struct perf_event_attr perf_dummy_attr(const struct perf_features *features)
{
	return perf_attr(
		&(struct event){ .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY },
		features);
}

void perf_explain_refusal(const char *what, int level, struct error *error)
{
	long long paranoid = file_read_number("/proc/sys/kernel/perf_event_paranoid", 2);

	/* Level 3 is Debian's, and ignores CAP_PERFMON. */
	error_format(
		error, 0,
		"%s is not permitted: kernel.perf_event_paranoid is %lld; run as root, grant %s, or run 'sysctl kernel.perf_event_paranoid=%d'",
		what, paranoid,
		paranoid > 2 ? "CAP_SYS_ADMIN" : "CAP_PERFMON (CAP_SYS_ADMIN before Linux 5.8)",
		level);
}

static bool explain_failure(int code, struct error *error)
{
	if (code == EINVAL || code == E2BIG)
		return fail(
			error,
			"this kernel cannot put a chosen clock on samples (use_clockid); Linux 4.1 or later is needed");
	if (code == ENOSYS)
		return fail(
			error,
			"perf_event_open is missing; build the kernel with CONFIG_PERF_EVENTS=y, and check that no system call filter hides it");
	if (code != EACCES && code != EPERM) {
		error_format(error, code, "perf_event_open fails");
		return false;
	}
	perf_explain_refusal("perf_event_open", 2, error);
	return fail(
		error,
		"%s.\nIn a service or a container, also check that SystemCallFilter= or the seccomp profile allows perf_event_open, and that no security module denies it.",
		error->message);
}

static bool is_cycle_counter_taken(const struct perf_features *features)
{
	struct perf_event_attr attr = perf_attr(
		&(struct event){ .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES },
		features);
	struct perf_reading reading;

	attr.disabled = 0;
	attr.read_format = PERF_READ_TIMES;

	CLEANUP(closep) int fd = perf_open(&attr, 0, -1, -1);

	return fd >= 0 && perf_read(fd, &reading, sizeof(reading)) && !reading.count &&
	       !reading.time_running;
}

bool perf_probe(struct perf_features *features, struct error *error)
{
	*features = (struct perf_features){ 0 };

	struct perf_event_attr attr = perf_dummy_attr(features);
	int code = perf_try(&attr, -1);

	features->is_forbidden = code == EACCES || code == EPERM;
	if (code)
		return explain_failure(code, error);
	features->has_cpu_events = !try_target(&attr, -1, sched_getcpu());
	attr.exclude_kernel = 0;
	features->sees_kernel = !perf_try(&attr, -1);
	features->avoids_cycle_counter =
		SAMPLED_MACHINE == UNWIND_ARM && is_cycle_counter_taken(features);
	return true;
}

#include "sampler/cpu_sampler.h"

#include "base/clock.h"

/* A core that has interrupts off for a while must not raise an alarm. */
#define SILENT_PERIODS 8

bool cpu_sampler_map(struct cpu_sampler *cpu, const struct plan *plan, size_t size,
		     size_t wake_size, struct error *error)
{
	/* The ring belongs to an idle event on ourselves, and so outlives targets and unplugging.
	 */
	struct perf_event_attr attr = perf_dummy_attr(&plan->features);

	attr.watermark = 1;
	attr.wakeup_watermark = (uint32_t)wake_size;

	CLEANUP(closep) int fd = perf_open(&attr, 0, cpu->cpu, -1);

	if (fd >= 0 && ring_map(&cpu->ring, fd, size)) {
		cpu->ring_fd = take_fd(&fd);
		return true;
	}
	if (errno == EPERM)
		return fail(
			error,
			"too little locked memory for the sample buffers; raise 'ulimit -l' or the sysctl kernel.perf_event_mlock_kb, or grant CAP_IPC_LOCK");
	return fail_errno(error, "cannot make the sample buffer for CPU %d", cpu->cpu);
}

struct target {
	pid_t tid; /* -1 for every task */
	bool starts_at_exec;
};

static int open_event(const struct cpu_sampler *cpu, struct perf_event_attr attr,
		      struct target target)
{
	attr.inherit = target.tid >= 0;
	attr.enable_on_exec = target.starts_at_exec;

	CLEANUP(closep) int fd = perf_open(&attr, target.tid, cpu->cpu, -1);

	return fd >= 0 && perf_control(fd, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)cpu->ring_fd)
		       ? take_fd(&fd)
		       : -1;
}

/* Takes over `fd`. */
static bool keep_other(struct cpu_sampler *cpu, int fd)
{
	if (fd >= 0 && vec_push(&cpu->other_fds, fd))
		return true;
	closep(&fd);
	return false;
}

static bool open_task_records(struct cpu_sampler *cpu, const struct plan *plan,
			      struct target target)
{
	struct perf_event_attr attr = perf_dummy_attr(&plan->features);

	/*
	 * Never attr.build_id: from Linux 5.12 on, most kernels then set its flag in the records of
	 * other profilers too, and perf crashes on those.
	 */
	attr.sample_type = RECORD_SAMPLE_TYPE;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	attr.sample_id_all = attr.task = attr.comm = attr.comm_exec = attr.mmap = attr.mmap2 = 1;
	return keep_other(cpu, open_event(cpu, attr, target));
}

static bool open_source(struct cpu_sampler *cpu, const struct plan *plan, size_t index,
			struct target target)
{
	CLEANUP(closep) int fd = open_event(cpu, plan->attrs[index], target);
	struct source source = { .fd = fd,
				 .attr = index,
				 .clock = { .is_marked = plan->is_inherited, .share = 1 },
				 .heard_at = clock_ns(CLOCK_MONOTONIC) };

	if (fd < 0 || !perf_control(fd, PERF_EVENT_IOC_ID, (uintptr_t)&source.id) ||
	    !vec_push(&cpu->sources, source))
		return false;
	take_fd(&fd);
	for (size_t i = 0; plan->mode == MODE_WEIGHTED && i < plan->list.count; i++) {
		struct perf_event_attr counter = perf_attr(&plan->list.events[i], &plan->features);

		counter.disabled = 0;
		if (!keep_other(cpu, perf_open(&counter, target.tid, cpu->cpu, source.fd)))
			return false;
	}
	return true;
}

static bool open_target(struct cpu_sampler *cpu, const struct plan *plan, struct target target)
{
	size_t first_other = cpu->other_fds.count, first_source = cpu->sources.count;

	if (!open_task_records(cpu, plan, target))
		return false;
	/* A CPU that is left out still tells of its tasks, which may run on the others too. */
	for (size_t i = 0; !CPU_ISSET(cpu->cpu, &plan->left_out) && i < plan->attr_count; i++)
		if (!open_source(cpu, plan, i, target))
			return false;
	if (target.starts_at_exec)
		return true;

	bool ok = perf_control(cpu->other_fds.items[first_other], PERF_EVENT_IOC_ENABLE, 0);

	for (size_t i = first_source; ok && i < cpu->sources.count; i++)
		ok = perf_control(cpu->sources.items[i].fd, PERF_EVENT_IOC_ENABLE, 0);
	return ok;
}

static bool open_threads(struct cpu_sampler *cpu, const struct plan *plan,
			 const struct id_list *tids, bool starts_at_exec, struct error *error)
{
	vec_for_each(tid, &tids->ids) {
		if (open_target(cpu, plan, (struct target){ (pid_t)*tid, starts_at_exec }) ||
		    errno == ESRCH)
			continue;
		if (errno == EMFILE)
			return fail(
				error,
				"too many threads to give each its own events; raise 'ulimit -n', or run as root");
		if (errno != EACCES && errno != EPERM)
			return fail_errno(error, "cannot sample task %u on CPU %d", *tid, cpu->cpu);
		return fail(
			error,
			"sampling task %u is not permitted: it is another user's, or has raised privileges; run as root, or grant CAP_PERFMON and CAP_SYS_PTRACE",
			*tid);
	}
	return true;
}

bool cpu_sampler_open(struct cpu_sampler *cpu, const struct plan *plan, const struct id_list *tids,
		      bool starts_at_exec, struct error *error)
{
	cpu->is_open = plan->is_inherited
			       ? open_threads(cpu, plan, tids, starts_at_exec, error)
			       : open_target(cpu, plan, (struct target){ .tid = -1 }) ||
					 fail_errno(error, "cannot sample CPU %d", cpu->cpu);
	if (!cpu->is_open)
		cpu_sampler_close(cpu);
	return cpu->is_open;
}

void cpu_sampler_stop(const struct cpu_sampler *cpu)
{
	spare_stop(&cpu->spare);
	vec_for_each(source, &cpu->sources)
		perf_control(source->fd, PERF_EVENT_IOC_DISABLE, 0);
}

void cpu_sampler_close(struct cpu_sampler *cpu)
{
	spare_close(&cpu->spare);
	/* Counters first: without their leader they would go on alone. */
	vec_for_each(fd, &cpu->other_fds)
		close(*fd);
	vec_for_each(source, &cpu->sources)
		close(source->fd);
	vec_free(&cpu->sources);
	vec_free(&cpu->other_fds);
	memset(cpu->counters, 0, sizeof(cpu->counters));
	cpu->time_enabled = 0;
	cpu->is_open = false;
}

void cpu_sampler_free(struct cpu_sampler *cpu)
{
	cpu_sampler_close(cpu);
	ring_unmap(&cpu->ring);
	closep(&cpu->ring_fd);
	cpu->ring_fd = -1;
}

bool cpu_sampler_was_unplugged(struct cpu_sampler *cpu)
{
	uint64_t before = cpu->time_enabled, reading[2];

	if (!perf_read(cpu->other_fds.items[0], reading, sizeof(reading)))
		return true;
	cpu->time_enabled = reading[1];
	return cpu->time_enabled == before;
}

bool source_read_clock(const struct source *source, const struct plan *plan, int cpu,
		       const struct idle_times *idle, struct clock_reading *reading)
{
	struct perf_reading counter;
	int64_t idle_time;

	if (!perf_read(source->fd, &counter, sizeof(counter)))
		return false;
	*reading = (struct clock_reading){ .cycles = counter.count,
					   .busy = (int64_t)counter.time_running };
	/* A task's event runs only while the task does; a CPU's runs on while that sleeps. */
	if (plan->is_inherited)
		return true;
	if (!idle_times_find(idle, cpu, &idle_time))
		return false;
	reading->busy -= idle_time;
	reading->time_off_counter = counter.time_enabled - counter.time_running;
	return true;
}

struct source_check source_check(struct source *source, uint64_t period, int64_t now)
{
	struct source_check check = { .health = SOURCE_FINE };
	struct perf_reading reading;

	if (!perf_read(source->fd, &reading, sizeof(reading)))
		return check;
	check.crowded_out = reading.time_enabled - reading.time_running - source->time_off_counter;
	source->time_off_counter += check.crowded_out;

	uint64_t advance = reading.count - source->count_when_heard;
	/* An idle core's counter stands still, so it is never taken for a silent one. */
	bool is_overdue = !source->samples && advance > SILENT_PERIODS * period;

	if (!source->samples && !is_overdue)
		return check;
	if (is_overdue) {
		/* After a lost overflow (ERR003719) only a restart programs the counter again. */
		perf_control(source->fd, PERF_EVENT_IOC_DISABLE, 0);
		perf_control(source->fd, PERF_EVENT_IOC_PERIOD, (uintptr_t)&period);
		perf_control(source->fd, PERF_EVENT_IOC_ENABLE, 0);
		check.health = source->is_rearmed ? SOURCE_SILENT : SOURCE_REARMED;
		check.missed_samples = (source->unsampled + advance) / period;
		check.gap = now - source->heard_at;
		source->heard_at = now;
	}
	source->is_rearmed = is_overdue;
	source->unsampled = is_overdue ? 0 : advance - MIN(advance, source->samples * period);
	source->count_when_heard = reading.count;
	source->samples = 0;
	return check;
}

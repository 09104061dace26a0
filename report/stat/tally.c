#include "stat/tally.h"

#include "base/file.h"
#include "tasks/proc_scan.h"
#include "view/notes.h"

static const struct event task_clock = { .name = "task-clock",
					 .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_TASK_CLOCK };

static bool open_one(const struct tally *tally, struct event_tally *one, pid_t tid, int cpu,
		     struct error *error)
{
	struct perf_event_attr attr = tally_attr(tally, &one->event);
	CLEANUP(closep) int fd = perf_open(&attr, tid, cpu, -1);

	/* The thread has ended since it was listed. */
	if (fd < 0 && errno == ESRCH)
		return true;
	if (fd < 0 && tid > 0 && (errno == EACCES || errno == EPERM))
		return fail(error, "this user may not watch process %d; run as root", (int)tid);
	if (fd < 0)
		return fail_errno(error, "cannot count '%s'", one->event.name);
	if (!vec_push(&one->fds, fd))
		return fail_memory(error);
	take_fd(&fd);
	return true;
}

static bool open_all(struct tally *tally, pid_t tid, int cpu, struct error *error)
{
	for (size_t i = 0; i < tally->event_count; i++)
		if (!open_one(tally, &tally->events[i], tid, cpu, error))
			return false;
	return tid < 0 || open_one(tally, &tally->clock, tid, cpu, error);
}

static bool open_on_cpus(struct tally *tally, struct error *error)
{
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &tally->cpus) && !open_all(tally, -1, cpu, error))
			return false;
	return true;
}

static bool descends_from(uint32_t pid, uint32_t ancestor)
{
	while (pid && pid != ancestor)
		pid = proc_parent(&direct_access, pid);
	return pid;
}

static bool list_family_threads(uint32_t root, struct id_list *tids)
{
	CLEANUP(id_list_free) struct id_list pids = { 0 };
	CLEANUP(id_list_free) struct id_list threads = { 0 };

	proc_list_processes(&direct_access, &pids);
	vec_for_each(pid, &pids.ids) {
		if (!descends_from(*pid, root))
			continue;
		proc_list_threads(&direct_access, *pid, &threads);
		vec_for_each(tid, &threads.ids)
			if (!vec_push(&tids->ids, *tid))
				return false;
	}
	return true;
}

static bool open_on_threads(struct tally *tally, struct error *error)
{
	CLEANUP(id_list_free) struct id_list tids = { 0 };

	if (tally->request.starts_at_exec)
		return open_all(tally, tally->request.pid, -1, error);
	/* All are listed first: one born of a counted thread inherits its events, and would count
	 * twice. */
	if (!list_family_threads((uint32_t)tally->request.pid, &tids))
		return fail_memory(error);
	vec_for_each(tid, &tids.ids)
		if (!open_all(tally, (pid_t)*tid, -1, error))
			return false;
	return true;
}

bool tally_open(struct tally *tally, const struct tally_request *request, struct error *error)
{
	struct board_description board;

	tally->request = *request;
	tally->clock.event = task_clock;
	if (!board_describe("", &board, error) || !tally_choose(tally, &board, error))
		return false;
	if (request->wants_ddr &&
	    !traffic_meter_open(&tally->ddr.meter, TRAFFIC_DDR, &board, error))
		return false;
	if (request->wants_l2 && !traffic_meter_open(&tally->l2.meter, TRAFFIC_L2, &board, error))
		return false;
	file_allow_many_open();
	return request->pid ? open_on_threads(tally, error) : open_on_cpus(tally, error);
}

static void control_all(const struct tally *tally, unsigned long request)
{
	for (size_t i = 0; i < tally->event_count; i++)
		vec_for_each(fd, &tally->events[i].fds)
			perf_control(*fd, request, 0);
	vec_for_each(fd, &tally->clock.fds)
		perf_control(*fd, request, 0);
}

static void take_traffic(struct tally *tally)
{
	tally->ddr.is_known = traffic_meter_take(&tally->ddr.meter, &tally->ddr.counts);
	tally->l2.is_known = traffic_meter_take(&tally->l2.meter, &tally->l2.counts);
}

void tally_start(struct tally *tally)
{
	idle_times_read(&tally->idle);
	take_traffic(tally);
	tally->started_at = clock_ns(CLOCK_MONOTONIC);
	if (!tally->request.starts_at_exec)
		control_all(tally, PERF_EVENT_IOC_ENABLE);
}

static void read_event(struct event_tally *one)
{
	/* Of the CPUs or threads on which it had a counter at all. */
	uint64_t time_covered = 0;
	struct perf_reading reading;
	double sum = 0;

	one->time_enabled = 0;
	one->time_running = 0;
	vec_for_each(fd, &one->fds) {
		if (!perf_read(*fd, &reading, sizeof(reading)))
			continue;
		one->time_enabled += reading.time_enabled;
		one->time_running += reading.time_running;
		if (!reading.time_running)
			continue;
		time_covered += reading.time_enabled;
		sum += (double)reading.count *
		       ((double)reading.time_enabled / (double)reading.time_running);
	}
	one->count = time_covered
			     ? (uint64_t)(sum * ((double)one->time_enabled / (double)time_covered))
			     : 0;
}

void tally_poll(struct tally *tally)
{
	for (size_t i = 0; i < tally->event_count; i++)
		read_event(&tally->events[i]);
	read_event(&tally->clock);
}

static uint64_t system_busy_time(const struct tally *tally)
{
	CLEANUP(idle_times_free) struct idle_times now = { 0 };
	uint64_t sum = 0, busy;

	idle_times_read(&now);
	vec_for_each(cpu, &now.cpus)
		if (CPU_ISSET(cpu->cpu, &tally->cpus) &&
		    idle_times_find_busy(&tally->idle, cpu, tally->elapsed, &busy))
			sum += busy;
	return sum;
}

static void note_traffic(struct tally *tally, const struct traffic_tally *traffic, const char *name)
{
	const struct notices notices = notes_collector(&tally->notes);

	if (traffic->meter.count && !traffic->is_known)
		notice(&notices, "another program had the %s counters all the time; stop it", name);
	if (traffic->meter.count && tally->request.pid)
		notice(&notices, "DDR and L2 counters see the whole chip, and not one process");
}

void tally_stop(struct tally *tally)
{
	control_all(tally, PERF_EVENT_IOC_DISABLE);
	tally->elapsed = clock_ns(CLOCK_MONOTONIC) - tally->started_at;
	take_traffic(tally);
	tally_poll(tally);
	tally->cpu_time = tally->request.pid ? tally->clock.count : system_busy_time(tally);
	note_traffic(tally, &tally->ddr, "DDR");
	note_traffic(tally, &tally->l2, "L2");
}

static void close_event(struct event_tally *one)
{
	vec_for_each(fd, &one->fds)
		close(*fd);
	vec_free(&one->fds);
}

void tally_free(struct tally *tally)
{
	for (size_t i = 0; i < tally->event_count; i++)
		close_event(&tally->events[i]);
	close_event(&tally->clock);
	traffic_meter_close(&tally->ddr.meter);
	traffic_meter_close(&tally->l2.meter);
	idle_times_free(&tally->idle);
	intern_free(&tally->notes);
}

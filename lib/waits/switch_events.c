#include "waits/switch_events.h"

#include <sys/epoll.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "board/cpus.h"
#include "perf/records.h"

/* A switch takes 48 bytes, and a stack all that it may need. */
#define SERVICE_RING_SIZE (64 << 10)
#define TASK_RING_SIZE (512 << 10)
#define STACK_RING_SIZE (4 << 20)
#define MIN_RING_SIZE (32 << 10)
/* Without CAP_IPC_LOCK, the samples' rings must fit the same allowance. */
#define USER_RING_SIZE (128 << 10)

static bool map_ring(struct switch_ring *ring, const struct switch_request *request, int cpu,
		     size_t size)
{
	struct perf_event_attr attr = perf_dummy_attr(&request->features);

	attr.watermark = 1;
	attr.wakeup_watermark = (uint32_t)(size / 4);

	CLEANUP(closep) int fd = perf_open(&attr, 0, cpu, -1);

	if (fd < 0 || !ring_map(&ring->ring, fd, size))
		return false;
	ring->fd = take_fd(&fd);
	return true;
}

static size_t ring_size(const struct switch_request *request, bool has_stacks)
{
	if (has_stacks)
		return STACK_RING_SIZE;
	if (!request->tids)
		return SERVICE_RING_SIZE;
	return request->features.sees_kernel ? TASK_RING_SIZE : USER_RING_SIZE;
}

/* Its descriptor, or -1 with errno set. */
static int add_ring(struct switch_events *events, const struct switch_request *request, int cpu,
		    bool has_stacks)
{
	struct switch_ring ring = { .has_stacks = has_stacks };
	size_t size = ring_size(request, has_stacks);

	if (!vec_reserve(&events->rings, events->rings.count + 1))
		return -1;
	for (; !map_ring(&ring, request, cpu, size); size /= 2)
		if (errno != EPERM || size <= MIN_RING_SIZE)
			return -1;
	events->rings.items[events->rings.count++] = ring;
	return ring.fd;
}

static bool open_one(struct switch_events *events, const struct perf_event_attr *attr, pid_t tid,
		     int cpu, int ring_fd)
{
	CLEANUP(closep) int fd = perf_open(attr, tid, cpu, -1);

	if (fd < 0)
		return errno == ESRCH || errno == ENODEV;
	if (!perf_control(fd, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)ring_fd) ||
	    !vec_push(&events->fds, fd))
		return false;
	take_fd(&fd);
	return true;
}

static bool open_on_cpu(struct switch_events *events, const struct switch_request *request,
			struct perf_event_attr attr, int cpu, int ring_fd)
{
	if (!request->tids)
		return open_one(events, &attr, -1, cpu, ring_fd);
	attr.inherit = 1;
	attr.enable_on_exec = request->starts_at_exec;
	vec_for_each(tid, &request->tids->ids)
		if (!open_one(events, &attr, (pid_t)*tid, cpu, ring_fd))
			return false;
	return true;
}

static struct perf_event_attr switch_attr(const struct switch_request *request)
{
	struct perf_event_attr attr = perf_dummy_attr(&request->features);

	attr.context_switch = 1;
	attr.sample_id_all = 1;
	/* A CPU's records name the other thread anyway, and each field costs the kernel time. */
	attr.sample_type = PERF_SAMPLE_TIME | (request->tids ? PERF_SAMPLE_TID : 0);
	return attr;
}

static struct perf_event_attr every_time(const struct switch_request *request, uint32_t type,
					 uint64_t config)
{
	struct perf_event_attr attr =
		perf_attr(&(struct event){ .type = type, .config = config }, &request->features);

	attr.sample_period = 1;
	attr.sample_id_all = 1;
	return attr;
}

static struct perf_event_attr stack_attr(const struct switch_request *request)
{
	struct perf_event_attr attr =
		every_time(request, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);

	attr.sample_type = RECORD_SAMPLE_TYPE | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
			   PERF_SAMPLE_STACK_USER;
	attr.exclude_callchain_user = 1;
	attr.sample_regs_user = unwind_register_mask(SAMPLED_MACHINE);
	attr.sample_stack_user = request->stack_size;
	return attr;
}

static struct perf_event_attr wake_attr(const struct switch_request *request,
					const struct wake_event *wake)
{
	struct perf_event_attr attr = every_time(request, PERF_TYPE_TRACEPOINT, wake->id);

	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW;
	return attr;
}

static bool open_stacks(struct switch_events *events, const struct switch_request *request, int cpu)
{
	int ring_fd = add_ring(events, request, cpu, true);

	return ring_fd >= 0 && open_on_cpu(events, request, events->stack_attr, cpu, ring_fd);
}

static bool open_switches(struct switch_events *events, const struct switch_request *request,
			  int cpu)
{
	int ring_fd = add_ring(events, request, cpu, false);

	if (ring_fd < 0 || !open_on_cpu(events, request, switch_attr(request), cpu, ring_fd))
		return false;
	if (!events->has_wakes)
		return true;

	/* For the whole CPU: a task's own event misses those that others wake it with. */
	struct perf_event_attr attr = wake_attr(request, &events->wake);

	attr.disabled = 0;
	return open_one(events, &attr, -1, cpu, ring_fd);
}

static bool can_name_wakers(struct switch_events *events, const struct switch_request *request)
{
	if (!request->names_wakers || !request->features.has_cpu_events ||
	    !wake_event_find(&events->wake))
		return false;

	struct perf_event_attr attr = wake_attr(request, &events->wake);

	return !perf_try(&attr, -1);
}

static bool explain_failure(struct error *error)
{
	if (errno == EMFILE)
		return fail(error, "too many threads to watch the waits of; raise 'ulimit -n'");
	if (errno == EPERM)
		return fail(
			error,
			"too little locked memory to watch waits; raise 'ulimit -l' or the sysctl kernel.perf_event_mlock_kb, or grant CAP_IPC_LOCK");
	if (errno == EACCES)
		return fail(
			error,
			"watching the waits of that process is not permitted; run as its user, or as root");
	return fail_errno(error, "cannot watch context switches");
}

bool switch_events_open(struct switch_events *events, const struct switch_request *request,
			struct error *error)
{
	struct perf_event_attr attr = switch_attr(request);
	cpu_set_t online;

	if (perf_try(&attr, -1) == EINVAL)
		return fail(error, "waits need context switch records, which came with Linux 4.3");
	file_allow_many_open();
	cpus_read("", "online", &online);
	events->stack_attr = stack_attr(request);
	events->has_stacks = request->stack_size && request->features.sees_kernel;
	events->has_wakes = can_name_wakers(events, request);
	for (int cpu = 0; events->has_stacks && cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &online) && !open_stacks(events, request, cpu))
			return explain_failure(error);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &online) && !open_switches(events, request, cpu))
			return explain_failure(error);
	if (!request->starts_at_exec)
		switch_events_enable(events, true);
	return true;
}

bool switch_events_wake(const struct switch_events *events, int epoll_fd, struct error *error)
{
	vec_for_each(ring, &events->rings)
		if (epoll_ctl(epoll_fd, EPOLL_CTL_ADD, ring->fd,
			      &(struct epoll_event){ .events = EPOLLIN }) < 0)
			return fail_errno(error, "cannot watch the buffers of context switches");
	return true;
}

void switch_events_enable(const struct switch_events *events, bool is_enabled)
{
	vec_for_each(fd, &events->fds)
		perf_control(*fd, is_enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void switch_events_close(struct switch_events *events)
{
	vec_for_each(fd, &events->fds)
		close(*fd);
	vec_for_each(ring, &events->rings) {
		ring_unmap(&ring->ring);
		close(ring->fd);
	}
	vec_free(&events->fds);
	vec_free(&events->rings);
}

bool kernel_marks_preemption(void)
{
	struct utsname system;

	return uname(&system) < 0 || strverscmp(system.release, "4.17") >= 0;
}

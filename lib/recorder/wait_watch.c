#include "recorder/wait_watch.h"

#include "base/clock.h"
#include "profile/waits.h"
#include "recorder/wait_looks.h"
#include "waits/switches.h"

#define FOLLOW_INTERVAL SECOND
/* After this, a wait that goes on is no news. */
#define MAX_STALL MINUTE
/* A burst of this many seconds' switches is let through. */
#define SWITCH_BURST (2 * SECOND)
/* Of a recording that has no stacks from the kernel, so that looks are its samples. */
#define LOOK_INTERVAL (3 * MILLISECOND)

/* Reports give shares to one part in this many. */
#define SHOWN_PARTS 1000

#define UNSEEN_CAVEAT "context switches were too many to follow, so waits are missing"
#define OLD_KERNEL_CAVEAT \
	"before Linux 4.17 a preempted thread cannot be told from a blocked one, so both count as 'wait'"
#define REFUSED_CAVEAT \
	"the kernel does not let us look at waiting threads, so stacks or mutex owners are missing; that needs root, CAP_SYS_PTRACE or kernel.yama.ptrace_scope=0"

struct wait_watch {
	struct wait_options options;
	struct switch_request request;
	struct switch_events events;
	struct switch_sink sink;
	struct wait_book book;
	struct wait_looks looks;
	uint32_t root;
	int epoll_fd;

	int64_t now, due, followed_at, settled_at;
	unsigned random_state;
	uint32_t switches; /* in this round */
	int64_t paid_until;
	bool is_paused, needs_new_events;
	int64_t blind_since; /* 0 while every switch is seen */
	uint64_t blind_time; /* in this interval */
};

static void left(void *context, uint32_t tid, int64_t time, bool is_preempted)
{
	struct wait_watch *watch = context;
	struct watched_thread *thread = book_find(&watch->book, tid);

	if (!thread || thread->state == THREAD_UNKNOWN || time < thread->since)
		return;
	/* Whatever /proc said, a thread that leaves was running. */
	thread->state = thread->is_state_assumed ? THREAD_RUNNING : thread->state;
	book_change(&watch->book, thread, is_preempted ? THREAD_PREEMPTED : THREAD_BLOCKED, time);
}

static void entered(void *context, uint32_t tid, int64_t time)
{
	struct wait_watch *watch = context;
	struct watched_thread *thread = book_find(&watch->book, tid);

	if (!thread || thread->state == THREAD_UNKNOWN || time < thread->since)
		return;
	if (thread->is_state_assumed && thread->state == THREAD_RUNNING)
		thread->state = THREAD_PREEMPTED;
	book_change(&watch->book, thread, THREAD_RUNNING, time);
}

static void take_stack(void *context, struct sample *sample)
{
	struct wait_watch *watch = context;
	struct watched_thread *thread = book_find(&watch->book, sample->record.tid);

	if (thread && thread->state != THREAD_UNKNOWN &&
	    tasks_place_sample(watch->book.tasks, sample))
		thread->next_stack = builder_stack(watch->book.builder, sample);
}

static const char *name_of_waker(const struct wait_watch *watch, uint32_t tid,
				 char name[TASK_NAME_SIZE])
{
	const struct watched_thread *watched = book_find(&watch->book, tid);
	const struct tasks *tasks = watch->book.tasks;
	const struct process *process = watched ? tasks_find(tasks, watched->pid) : NULL;
	const struct thread *thread = process ? process_find_thread(process, tid) : NULL;

	if (!tid)
		return "an interrupt";
	if (thread)
		return thread->name;
	return tasks->source.read_name(tasks->source.context, tid, name)
		       ? name
		       : "a thread that has ended";
}

static void woke(void *context, struct wake wake)
{
	struct wait_watch *watch = context;
	struct watched_thread *thread = book_find(&watch->book, wake.tid);
	char name[TASK_NAME_SIZE], note[64];

	if (!thread || thread->state != THREAD_BLOCKED || thread->waker)
		return;
	snprintf(note, sizeof(note), "[woken by %s]", name_of_waker(watch, wake.waker_tid, name));
	thread->waker = profile_add_note(builder_profile(watch->book.builder), 0, note);
}

/* A wait that spans switches which we missed would be a false one. */
static void go_blind(void *context, int64_t since)
{
	struct wait_watch *watch = context;

	watch->blind_since = watch->blind_since ?: MAX(since, watch->settled_at);
	book_for_each(thread, &watch->book)
		book_change(&watch->book, thread, THREAD_UNKNOWN, since);
}

static void assume_state(struct wait_watch *watch, struct watched_thread *thread, int64_t time)
{
	struct process_life life;

	if (watch->blind_since || !proc_read_life(watch->looks.access, thread->tid, &life))
		return;
	if (life.is_over)
		return;
	book_change(&watch->book, thread, life.is_runnable ? THREAD_RUNNING : THREAD_BLOCKED, time);
	thread->is_state_assumed = true;
}

static bool is_watched(const struct wait_watch *watch, const struct process *process)
{
	const struct wait_options *options = &watch->options;

	return process && process->pid && !process->is_before_exec &&
	       (!options->watches || options->watches(options->context, process));
}

/* `actor` is the thread that a record has just shown to be in `state`, or 0. */
static void follow(struct wait_watch *watch, const struct process *process, uint32_t actor,
		   enum watch_state state, int64_t time)
{
	vec_for_each(named, &process->threads) {
		uint32_t tid = (uint32_t)named->tid;
		struct watched_thread *thread = book_find(&watch->book, tid);

		if (named->exited_at)
			continue;
		thread = thread ?: book_add(&watch->book, process->pid, tid);
		if (!thread || thread->state != THREAD_UNKNOWN)
			continue;
		if (tid == actor && !watch->blind_since)
			book_change(&watch->book, thread, state, time);
		else
			assume_state(watch, thread, time);
	}
}

/* Of one process, or of all for 0. */
static void drop_strays(struct wait_watch *watch, uint32_t pid, int64_t time)
{
	book_for_each(thread, &watch->book)
	{
		if (pid && thread->pid != pid)
			continue;

		const struct process *process = tasks_find(watch->book.tasks, thread->pid);
		const struct thread *named =
			process ? process_find_thread(process, thread->tid) : NULL;

		if (!named || named->exited_at || !is_watched(watch, process))
			book_end(&watch->book, thread, time);
	}
}

/* Records miss what was there before us, and what happened in a loss. */
static void follow_all(struct wait_watch *watch, int64_t time)
{
	watch->followed_at = time;
	drop_strays(watch, 0, time);
	vec_for_each(entry, &watch->book.tasks->processes)
		if (is_watched(watch, entry->process))
			follow(watch, entry->process, 0, THREAD_UNKNOWN, time);
}

static void begin_round(void *context)
{
	struct wait_watch *watch = context;

	switches_refresh(&watch->events);
}

static void reach(void *context, int64_t time)
{
	struct wait_watch *watch = context;

	/* On a coarse clock, a new thread may run and block at the very time of its fork. */
	watch->switches += switches_read(&watch->events, &watch->sink, time - 1);
}

static void note_task(void *context, struct reader record, int64_t time)
{
	struct wait_watch *watch = context;
	uint32_t type = record_type(record);
	struct task_record task = { 0 };
	struct comm_record comm = { 0 };

	if (type == PERF_RECORD_COMM && record_parse_comm(record, &comm))
		task = (struct task_record){ .pid = comm.pid, .tid = comm.tid };
	else if (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT)
		record_parse_task(record, &task);
	if (!task.pid)
		return;

	const struct process *process = tasks_find(watch->book.tasks, task.pid);
	struct watched_thread *thread = book_find(&watch->book, task.tid);

	if (thread && type != PERF_RECORD_COMM)
		book_end(&watch->book, thread, time);
	if (type == PERF_RECORD_COMM && book_find(&watch->book, task.pid))
		drop_strays(watch, task.pid, time);
	/* One thread may rename another, so only an exec tells what the named one is doing. */
	if (type == PERF_RECORD_FORK && is_watched(watch, process))
		follow(watch, process, task.tid, THREAD_PREEMPTED, time);
	if (type == PERF_RECORD_COMM && is_watched(watch, process))
		follow(watch, process, comm.is_exec ? task.tid : 0, THREAD_RUNNING, time);
}

/* A CPU's events end for good when it goes offline. */
static void note_new_cpu(void *context)
{
	struct wait_watch *watch = context;

	watch->needs_new_events = !watch->root;
}

static void renew_events(struct wait_watch *watch)
{
	struct error error;

	go_blind(watch, watch->now);
	switch_events_close(&watch->events);
	watch->needs_new_events = !switch_events_open(&watch->events, &watch->request, &error) ||
				  !switch_events_wake(&watch->events, watch->epoll_fd, &error);
	watch->is_paused = false;
}

/* The kernel's work for each switch is what costs, so only silence saves it. */
static void limit_switches(struct wait_watch *watch)
{
	uint64_t limit = watch->options.max_switches;
	int64_t cost = limit ? watch->switches * (SECOND / (int64_t)limit) : 0;
	/* Nor is anything gained from them while no named process runs. */
	bool is_needless = !watch->root && !watch->book.count;

	watch->switches = 0;
	watch->paid_until = MAX(watch->paid_until, watch->now - SWITCH_BURST) + cost;

	int64_t saved = watch->now - watch->paid_until;
	bool should_pause = is_needless || saved < (watch->is_paused ? SWITCH_BURST / 2 : 0);

	if (should_pause == watch->is_paused)
		return;
	watch->is_paused = should_pause;
	switch_events_enable(&watch->events, !should_pause);
	go_blind(watch, watch->now);
}

static void count_blind_time(struct wait_watch *watch)
{
	if (watch->book.count)
		watch->blind_time += (uint64_t)MAX(watch->now - watch->blind_since, 0);
	watch->blind_since = watch->now;
}

static int64_t time_of_next_round(struct wait_watch *watch, int64_t next_look)
{
	/* At random, or looks could keep in step with a program's own clock. */
	if (!watch->options.watches && !watch->events.has_stacks && watch->looks.stack_size)
		return watch->now + LOOK_INTERVAL / 3 +
		       rand_r(&watch->random_state) % (LOOK_INTERVAL * 4 / 3);
	if (watch->is_paused)
		return watch->book.count ? watch->now + FOLLOW_INTERVAL / 4 : INT64_MAX;
	/* A wait that begins now must be known by the time that it is old enough. */
	return MIN(next_look, watch->now + watch->looks.policy.min_age);
}

static void end_round(void *context, int64_t now)
{
	struct wait_watch *watch = context;

	reach(watch, now + 1);
	watch->now = now;
	if (watch->needs_new_events)
		renew_events(watch);
	if (watch->blind_since)
		count_blind_time(watch);
	limit_switches(watch);
	if (watch->blind_since && !watch->is_paused && !watch->needs_new_events) {
		watch->blind_since = 0;
		/* States are read after this moment, and every switch since it is seen. */
		follow_all(watch, clock_ns(CLOCK_MONOTONIC));
	} else if (now - watch->followed_at >= FOLLOW_INTERVAL) {
		follow_all(watch, now);
	}
	watch->due = time_of_next_round(watch, wait_looks_make(&watch->looks, now));
}

static struct look_policy choose_policy(const struct wait_watch *watch)
{
	if (watch->options.watches)
		return (struct look_policy){ watch->options.threshold, 200 * MILLISECOND,
					     20 * SECOND };
	if (watch->events.has_stacks)
		return (struct look_policy){ 10 * MILLISECOND, 2 * MILLISECOND, 2 * SECOND };
	return (struct look_policy){ 0, 250 * MICROSECOND, 250 * MILLISECOND };
}

static bool open_events(struct wait_watch *watch, struct live_tasks *tasks, struct error *error)
{
	CLEANUP(id_list_free) struct id_list tids = { 0 };
	struct switch_request request = watch->request;

	if (watch->root) {
		live_tasks_begin_round(tasks, clock_ns(CLOCK_MONOTONIC));
		live_tasks_scan(tasks);
		live_tasks_end_round(tasks);
		request.tids = &tids;
	}
	if (!tasks_list_threads(watch->book.tasks, &tids))
		return fail_memory(error);
	return switch_events_open(&watch->events, &request, error);
}

struct wait_watch *wait_watch_new(const struct wait_options *options,
				  const struct sampling_request *request, const struct plan *plan,
				  struct builder *builder, struct live_tasks *tasks,
				  struct error *error)
{
	struct wait_watch *watch = calloc(1, sizeof(*watch));

	if (!watch) {
		error_format(error, ENOMEM, "cannot watch waits");
		return NULL;
	}
	watch->options = *options;
	watch->root = (uint32_t)request->pid;
	watch->request = (struct switch_request){
		.features = plan->features,
		.starts_at_exec = request->starts_at_exec,
		.stack_size = options->watches ? 0 : request->stack_size,
		.names_wakers = !options->watches,
	};
	watch->sink = (struct switch_sink){ left, entered, take_stack, woke, go_blind, watch };
	watch->book.builder = builder;
	watch->book.tasks = live_tasks_table(tasks);
	watch->book.threshold = options->watches ? options->threshold : 0;
	if (!plan->features.sees_kernel && plan->rate)
		watch->book.sample_time = SECOND / plan->rate;
	watch->looks.book = &watch->book;
	/* Yama lets a parent look at its child, but not the parent's helper. */
	watch->looks.access = options->watches ? watch->book.tasks->source.access : &direct_access;
	watch->looks.stack_size = request->stack_size;
	if (open_events(watch, tasks, error))
		return watch;
	wait_watch_free(watch);
	return NULL;
}

void wait_watch_free(struct wait_watch *watch)
{
	if (!watch)
		return;
	switch_events_close(&watch->events);
	book_free(&watch->book);
	free(watch);
}

bool wait_watch_start(struct wait_watch *watch, struct sampler *sampler, struct error *error)
{
	watch->epoll_fd = sampler_fd(sampler);
	if (!switch_events_wake(&watch->events, watch->epoll_fd, error))
		return false;
	watch->looks.policy = choose_policy(watch);
	watch->now = clock_ns(CLOCK_MONOTONIC);
	watch->settled_at = watch->now;
	watch->random_state = (unsigned)watch->now;
	follow_all(watch, watch->now);
	sampler_set_follower(sampler, &(struct sampler_follower){ begin_round, reach, note_task,
								  note_new_cpu, end_round, watch });
	return true;
}

int64_t wait_watch_due(const struct wait_watch *watch)
{
	return watch->due;
}

void wait_watch_sample(struct wait_watch *watch, const struct sample *sample, struct row row)
{
	struct watched_thread *thread = book_find(&watch->book, sample->record.tid);

	if (thread && thread->state != THREAD_UNKNOWN)
		book_add_sample(thread, (struct run_sample){ row.labels, row.stack,
							     sample->record.time, sample->scale });
}

int64_t wait_watch_take_longest(struct wait_watch *watch)
{
	int64_t longest = watch->book.longest_stall;

	watch->book.longest_stall = 0;
	book_for_each(thread, &watch->book) if (is_stalled(thread) &&
						watch->now - thread->since <= MAX_STALL) longest =
		MAX(longest, watch->now - thread->since);
	return longest;
}

void wait_watch_stop(struct wait_watch *watch)
{
	switch_events_enable(&watch->events, false);
	book_for_each(thread, &watch->book)
		book_change(&watch->book, thread, THREAD_UNKNOWN, watch->now);
}

void wait_watch_settle(struct wait_watch *watch, int64_t young)
{
	static const char *const guessed[] = { EVENT_WAIT, EVENT_PREEMPTED };
	struct builder *builder = watch->book.builder;
	uint64_t duration = (uint64_t)(watch->now - watch->settled_at);

	book_settle(&watch->book, watch->now, young);
	builder_add_fact(builder, FACT_WAITS, "", duration);
	for (size_t i = 0; i < ARRAY_SIZE(guessed); i++)
		if (watch->book.guessed[i] > watch->book.counted[i] / SHOWN_PARTS)
			builder_add_fact(builder, FACT_ESTIMATE, guessed[i], duration);
	if (watch->blind_time > MILLISECOND)
		builder_add_fact(builder, FACT_CAVEAT, UNSEEN_CAVEAT, watch->blind_time);
	if (watch->looks.was_refused)
		builder_add_fact(builder, FACT_CAVEAT, REFUSED_CAVEAT, duration);
	if (!kernel_marks_preemption())
		builder_add_fact(builder, FACT_CAVEAT, OLD_KERNEL_CAVEAT, duration);
	watch->settled_at = watch->now;
	watch->blind_time = 0;
	watch->looks.was_refused = false;
}

void wait_watch_turn(struct wait_watch *watch, const struct profile *last)
{
	book_turn(&watch->book, last);
}

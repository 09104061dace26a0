#include "sampler/sampler.h"

#include <sys/epoll.h>

#include "base/clock.h"
#include "profile/profile.h"
#include "sampler/pace.h"
#include "sampler/watchdog.h"

#define CHECK_INTERVAL SECOND
/* A check wakes every core. */
#define IDLE_CHECK_INTERVAL (30 * SECOND)
/* Holds a few samples with the default stack size, and one with the largest. */
#define MIN_RING_SIZE (128 << 10)
/* Changing the period throws away half of one on average, so it is done rarely. */
#define SAMPLES_PER_PERIOD_CHANGE 250

static const struct perf_event_attr common_layout = { .sample_type = RECORD_SAMPLE_TYPE,
						      .sample_id_all = 1 };

/* For an eighth of a second, and more for a low rate, as a wake-up may be that late. */
static size_t choose_ring_size(const struct plan *plan)
{
	uint64_t per_second =
		(plan->rate ?: 4000) * plan->attr_count * (plan->attrs[0].sample_stack_user + 256);
	size_t size = plan->attrs[0].sample_stack_user ? 512 << 10 : 256 << 10;

	/* A 64-bit machine has the memory to outlast longer delays. */
	size *= sizeof(void *) / 4;
	while (size < per_second / 8 && size < 4 << 20)
		size *= 2;
	return size;
}

static bool map_ring(struct sampler *sampler, struct cpu_sampler *cpu, struct error *error)
{
	return cpu_sampler_map(cpu, &sampler->plan, sampler->ring_size,
			       sampler->ring_size / (sampler->request.is_always_on ? 2 : 4),
			       error) &&
	       (epoll_ctl(sampler->epoll_fd, EPOLL_CTL_ADD, cpu->ring_fd,
			  &(struct epoll_event){ .events = EPOLLIN }) == 0 ||
		fail_errno(error, "cannot watch the sample buffer of CPU %d", cpu->cpu));
}

static bool start_cpu(struct sampler *sampler, struct cpu_sampler *cpu, const struct id_list *tids,
		      struct error *error)
{
	if (cpu->ring_fd < 0 && !map_ring(sampler, cpu, error))
		return false;
	if (!cpu_sampler_open(cpu, &sampler->plan, tids, sampler->request.starts_at_exec, error))
		return false;
	vec_for_each(source, &cpu->sources) {
		if (sampler->divisor > 1)
			set_period(sampler, source, 1);
		vary_period(sampler, source);
	}
	if (sampler->request.is_always_on && cpu->sources.count)
		spare_open(&cpu->spare, &sampler->plan, cpu->cpu);
	pace_spare(sampler, cpu);
	return true;
}

/* An ordinary user's rings share one allowance, so all must shrink if the last does not fit. */
static bool map_rings(struct sampler *sampler, const cpu_set_t *online, struct error *error)
{
	for (sampler->ring_size = choose_ring_size(&sampler->plan);
	     sampler->ring_size >= MIN_RING_SIZE; sampler->ring_size /= 2) {
		bool ok = true;

		vec_for_each(cpu, &sampler->cpus)
			ok = ok && (!CPU_ISSET(cpu->cpu, online) || map_ring(sampler, cpu, error));
		if (ok)
			return true;
		vec_for_each(cpu, &sampler->cpus)
			cpu_sampler_free(cpu);
	}
	return false;
}

static bool start_cpus(struct sampler *sampler, struct error *error)
{
	CLEANUP(id_list_free) struct id_list tids = { 0 };
	cpu_set_t possible, online;

	cpus_read("", "possible", &possible);
	cpus_read("", "online", &online);
	if (!CPU_COUNT(&online))
		return fail(error, "cannot list the online CPUs; mount /sys");
	for (int number = 0; number < CPU_SETSIZE; number++)
		if (CPU_ISSET(number, &possible) &&
		    !vec_push(&sampler->cpus, (struct cpu_sampler){ .cpu = number, .ring_fd = -1 }))
			return fail_memory(error);
	if (!tasks_list_threads(sampler->tasks, &tids))
		return fail_memory(error);

	if (!map_rings(sampler, &online, error))
		return false;
	vec_for_each(cpu, &sampler->cpus)
		if (CPU_ISSET(cpu->cpu, &online) && !start_cpu(sampler, cpu, &tids, error) &&
		    error->code != ENODEV)
			return false;
	return true;
}

static void scan_tasks(struct sampler *sampler)
{
	live_tasks_begin_round(sampler->live, clock_ns(CLOCK_MONOTONIC));
	live_tasks_scan(sampler->live);
	live_tasks_end_round(sampler->live);
}

struct sampler *sampler_new(const struct sampling_request *request, const struct plan *plan,
			    struct live_tasks *tasks, struct sampler_sink sink,
			    struct notices notices, struct error *error)
{
	struct sampler *sampler = malloc(sizeof(*sampler));
	int64_t now = clock_ns(CLOCK_MONOTONIC);

	if (!sampler) {
		error_format(error, ENOMEM, "cannot start sampling");
		return NULL;
	}
	*sampler = (struct sampler){
		.request = *request,
		.plan = *plan,
		.sink = sink,
		.notices = notices,
		.live = tasks,
		.tasks = live_tasks_table(tasks),
		.epoll_fd = epoll_create1(EPOLL_CLOEXEC),
		.divisor = 1,
		.random_state = (unsigned)now,
		.checked_at = now,
		.news_at = now,
		.own_pid = (uint32_t)getpid(),
		.frequency = plan->top_frequency,
	};
	/* Each thread needs events of its own. */
	if (plan->is_inherited)
		scan_tasks(sampler);
	if (!start_cpus(sampler, error)) {
		sampler_free(sampler);
		return NULL;
	}
	measure_clocks(sampler);
	/* With the events running, nothing can fall between this scan and the records. */
	scan_tasks(sampler);

	struct process *command =
		request->starts_at_exec ? tasks_find(sampler->tasks, sampler->tasks->root) : NULL;

	if (command)
		command->is_before_exec = true;
	return sampler;
}

void sampler_free(struct sampler *sampler)
{
	if (!sampler)
		return;
	vec_for_each(cpu, &sampler->cpus)
		cpu_sampler_free(cpu);
	vec_free(&sampler->cpus);
	closep(&sampler->epoll_fd);
	free(sampler);
}

void sampler_set_follower(struct sampler *sampler, const struct sampler_follower *follower)
{
	sampler->follower = *follower;
}

const struct plan *sampler_plan(const struct sampler *sampler)
{
	return &sampler->plan;
}

int sampler_fd(const struct sampler *sampler)
{
	return sampler->epoll_fd;
}

unsigned sampler_divisor(const struct sampler *sampler)
{
	return sampler->divisor;
}

uint64_t sampler_take_frequency(struct sampler *sampler)
{
	measure_clocks(sampler);
	if (sampler->clocks.busy > 0 && sampler->clocks.cycles)
		sampler->frequency = (uint64_t)((double)sampler->clocks.cycles * SECOND /
						(double)sampler->clocks.busy);
	sampler->clocks = (struct clock_reading){ 0 };
	return sampler->frequency;
}

void sampler_stop(const struct sampler *sampler)
{
	vec_for_each(cpu, &sampler->cpus)
		cpu_sampler_stop(cpu);
}

/* The timer leads the group, and each counter's weight is what it has counted since the last
 * sample. */
static void weigh_by_counters(struct cpu_sampler *cpu, struct sample_record *record,
			      uint64_t weights[MAX_EVENTS])
{
	struct counter_value counter;

	sample_next_value(record, &counter);
	for (size_t i = 0; i < MAX_EVENTS && sample_next_value(record, &counter); i++) {
		weights[i] = counter.value - cpu->counters[i];
		cpu->counters[i] = counter.value;
	}
}

static void weigh(const struct sampler *sampler, struct cpu_sampler *cpu,
		  const struct source *source, struct sample_record *record,
		  uint64_t weights[MAX_EVENTS])
{
	if (sampler->plan.mode == MODE_WEIGHTED) {
		weigh_by_counters(cpu, record, weights);
		spare_settle_weights(&cpu->spare, weights);
	} else {
		weights[source->attr] = record->period ?: nominal_period(sampler, source);
	}
	for (size_t i = 0; i < sampler->plan.list.count; i++) {
		const struct event *event = &sampler->plan.list.events[i];

		if (record->in_kernel ? event->user_only : event->kernel_only)
			weights[i] = 0;
	}
}

static struct source *find_source(const struct cpu_sampler *cpu, uint64_t id)
{
	vec_for_each(source, &cpu->sources)
		if (source->id == id)
			return source;
	return NULL;
}

static void handle_sample(struct sampler *sampler, struct cpu_sampler *cpu)
{
	struct source *source = find_source(cpu, record_event_id(cpu->next, &common_layout));
	uint64_t weights[MAX_EVENTS] = { 0 };
	struct sample sample;

	if (!source)
		return;

	const struct perf_event_attr *attr = &sampler->plan.attrs[source->attr];

	if (!record_parse_sample(cpu->next, attr, attr->sample_regs_user, &sample.record))
		return;
	sample.record.cpu = cpu->cpu;
	source->samples++;
	source->heard_at = cpu->next_time;
	if (++source->samples_at_this_period >= SAMPLES_PER_PERIOD_CHANGE)
		vary_period(sampler, source);
	weigh(sampler, cpu, source, &sample.record, weights);

	unsigned scale = doze_take_sample(&source->doze, cpu->next_time, sample.record.pid,
					  (int64_t)(attr->sample_period * sampler->divisor));

	if (sample.record.pid && sample.record.pid != sampler->own_pid)
		sampler->news_at = cpu->next_time;
	if (!tasks_place_sample(sampler->tasks, &sample))
		return;
	sample.is_dozing = scale > 1;
	sample.scale *= scale;
	sampler->sink.sample(sampler->sink.context, &sample, weights);
}

static void handle_spare_sample(struct sampler *sampler, struct cpu_sampler *cpu)
{
	struct sample sample;
	uint64_t weights[MAX_EVENTS] = { 0 };

	if (!spare_parse(cpu->next, &sample.record))
		return;
	sample.record.cpu = cpu->cpu;
	weigh(sampler, cpu, cpu->sources.items, &sample.record, weights);
	if (!tasks_place_sample(sampler->tasks, &sample))
		return;
	sample.is_spare = true;
	sample.scale *= doze_take_spare(&cpu->sources.items->doze, sample.record.time,
					sample.record.pid, SPARE_SCALE);
	sampler->sink.sample(sampler->sink.context, &sample, weights);
}

static void note_missed_samples(struct sampler *sampler, struct cpu_sampler *cpu, const char *key,
				uint64_t number)
{
	sampler->sink.fact(sampler->sink.context, key, "", number);
	/* That explains any silence. */
	vec_for_each(source, &cpu->sources)
		source->samples++;
}

static void handle_record(struct sampler *sampler, struct cpu_sampler *cpu)
{
	switch (record_type(cpu->next)) {
	case PERF_RECORD_SAMPLE:
		if (cpu->spare.is_next)
			handle_spare_sample(sampler, cpu);
		else
			handle_sample(sampler, cpu);
		break;
	case PERF_RECORD_LOST:
		note_missed_samples(sampler, cpu, FACT_LOST, record_lost_count(cpu->next));
		sampler->needs_scan = true;
		break;
	case PERF_RECORD_THROTTLE:
		note_missed_samples(sampler, cpu, FACT_THROTTLED, 1);
		break;
	default:
		sampler->news_at = cpu->next_time;
		tasks_apply(sampler->tasks, cpu->next, cpu->next_time);
		if (sampler->follower.context)
			sampler->follower.note_task(sampler->follower.context, cpu->next,
						    cpu->next_time);
	}
}

static void peek(struct cpu_sampler *cpu)
{
	cpu->next = ring_peek(&cpu->ring);
	cpu->next_time = cpu->next.left ? record_time(cpu->next, &common_layout) : INT64_MAX;
	spare_choose_next(&cpu->spare, &cpu->next, &cpu->next_time);
}

/*
 * Whatever led to a record from before `now` was in its ring by then, so merging the rings up to
 * `now` never puts an effect before its cause.
 */
static void merge_rings(struct sampler *sampler, int64_t now)
{
	const struct sampler_follower *follower = &sampler->follower;

	live_tasks_begin_round(sampler->live, now);
	if (follower->context)
		follower->begin_round(follower->context);
	vec_for_each(cpu, &sampler->cpus) {
		ring_refresh(&cpu->ring);
		spare_refresh(&cpu->spare, &cpu->ring);
		peek(cpu);
	}
	for (;;) {
		struct cpu_sampler *earliest = NULL;

		vec_for_each(cpu, &sampler->cpus)
			if (cpu->next_time <= now &&
			    (!earliest || cpu->next_time < earliest->next_time))
				earliest = cpu;
		if (!earliest)
			break;
		if (follower->context)
			follower->reach(follower->context, earliest->next_time);
		handle_record(sampler, earliest);
		spare_consume(&earliest->spare, &earliest->ring, earliest->next,
			      earliest->next_time);
		peek(earliest);
	}
	if (follower->context)
		follower->end_round(follower->context, now);
	live_tasks_end_round(sampler->live);
}

static void close_unplugged(struct sampler *sampler, const cpu_set_t *online)
{
	const cpu_set_t *left_out = &sampler->plan.left_out;
	bool may_have_slept = false;

	vec_for_each(cpu, &sampler->cpus) {
		if (cpu->is_open && !CPU_ISSET(cpu->cpu, left_out) &&
		    cpu_sampler_was_unplugged(cpu)) {
			cpu_sampler_close(cpu);
			may_have_slept = true;
		}
	}
	/* To ask one of these would interrupt it. A suspend unplugs them along with the others. */
	vec_for_each(cpu, &sampler->cpus)
		if (CPU_ISSET(cpu->cpu, left_out) &&
		    (may_have_slept || !CPU_ISSET(cpu->cpu, online)))
			cpu_sampler_close(cpu);
}

static void follow_hot_plug(struct sampler *sampler)
{
	struct error error;
	cpu_set_t online;

	cpus_read("", "online", &online);
	close_unplugged(sampler, &online);
	vec_for_each(cpu, &sampler->cpus) {
		if (cpu->is_open || !CPU_ISSET(cpu->cpu, &online))
			continue;
		if (start_cpu(sampler, cpu, NULL, &error)) {
			sampler->needs_scan = true;
			if (sampler->follower.context)
				sampler->follower.note_new_cpu(sampler->follower.context);
		} else if (error.code != ENODEV) {
			sampler->sink.fact(sampler->sink.context, FACT_CAVEAT, error.message,
					   CHECK_INTERVAL);
		}
	}
}

/* Takes what the plan's events still hold, and closes them. */
static void end_plan(struct sampler *sampler)
{
	sampler_stop(sampler);
	merge_rings(sampler, clock_ns(CLOCK_MONOTONIC));
	sampler->sink.plan_ends(sampler->sink.context);
	vec_for_each(cpu, &sampler->cpus)
		cpu_sampler_close(cpu);
}

static void fall_back(struct sampler *sampler, int silent_cpu)
{
	char cause[80];

	end_plan(sampler);
	snprintf(cause, sizeof(cause), "the counters of CPU %d stopped giving samples", silent_cpu);
	plan_fall_back(&sampler->request, cause, &sampler->plan);
	notice(&sampler->notices, "%s", sampler->plan.caveat);
	follow_hot_plug(sampler);
}

/* ERR003719 spares the cycle counter. */
static void take_cycle_counter(struct sampler *sampler)
{
	end_plan(sampler);
	plan_take_cycle_counter(&sampler->plan);
	notice(&sampler->notices,
	       "the event counters lose overflows, so the cycle counter takes over; give perf '-e r11' from now on");
	follow_hot_plug(sampler);
}

static void keep_counters_working(struct sampler *sampler, int64_t now)
{
	struct watchdog_finding finding = watch_counters(sampler, now);
	bool is_silent = finding.silent_cpu >= 0;

	if (sampler->plan.leaves_cycle_counter && (is_silent || finding.loses_too_much))
		take_cycle_counter(sampler);
	else if (is_silent)
		fall_back(sampler, finding.silent_cpu);
}

bool sampler_is_quiet(const struct sampler *sampler)
{
	/* It takes two checks to tell a silent counter, or a CPU that was unplugged for a moment.
	 */
	return sampler->request.is_always_on &&
	       sampler->checked_at - sampler->news_at >= 2 * CHECK_INTERVAL;
}

/* Silence may also be a core that works and gives no samples, which the scheduler then knows of. */
static bool is_check_due(struct sampler *sampler, int64_t now)
{
	if (sampler->plan.is_inherited ||
	    now - MAX(sampler->checked_at, sampler->glanced_at) < CHECK_INTERVAL)
		return false;
	sampler->glanced_at = now;
	if (sampler_is_quiet(sampler) && cpus_have_other_work())
		sampler->news_at = now;
	return !sampler_is_quiet(sampler) || now - sampler->checked_at >= IDLE_CHECK_INTERVAL;
}

void sampler_drain(struct sampler *sampler, int64_t now)
{
	merge_rings(sampler, now);
	follow_idleness(sampler, now);
	if (is_check_due(sampler, now)) {
		sampler->checked_at = now;
		follow_hot_plug(sampler);
		if (sampler->plan.mode == MODE_HARDWARE)
			keep_counters_working(sampler, now);
		measure_clocks(sampler);
	}
	if (sampler->needs_scan && now - sampler->scanned_at >= CHECK_INTERVAL) {
		sampler->needs_scan = false;
		sampler->scanned_at = now;
		scan_tasks(sampler);
	}
}

void sampler_set_divisor(struct sampler *sampler, unsigned divisor)
{
	merge_rings(sampler, clock_ns(CLOCK_MONOTONIC));
	sampler->sink.plan_ends(sampler->sink.context);
	sampler->divisor = divisor;
	vec_for_each(cpu, &sampler->cpus) {
		pace_spare(sampler, cpu);
		vec_for_each(source, &cpu->sources) {
			set_period(sampler, source, 1);
			vary_period(sampler, source);
		}
	}
}

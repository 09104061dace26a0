#include "recorder/recorder.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/file.h"
#include "profile/os_release.h"
#include "recorder/builder.h"
#include "sampler/sampler.h"
#include "tasks/file_helper.h"
#include "vitals/monitor.h"

/* Of a recording that someone attends. */
#define SHORT_RUN_MEMORY (sizeof(void *) * (32 << 20))

/* Less than this may be no more than the time between two looks at the clocks. */
#define MIN_SLEEP (500 * MILLISECOND)

#define MIN_IDLE_STEPS 5

#define INHERITED_CAVEAT \
	"events were inherited by each task, so tasks shorter than one period are missed; per-CPU events need root, CAP_PERFMON or kernel.perf_event_paranoid=0"
#define USER_ONLY_CAVEAT \
	"time in the kernel is not sampled; that needs root, CAP_PERFMON or kernel.perf_event_paranoid=1"
#define HIDDEN_KERNEL_CAVEAT \
	"kernel addresses are hidden, so kernel time has no names; that needs CAP_SYSLOG, kernel.kptr_restrict below 2 and CONFIG_KALLSYMS"
#define LOWERED_CAVEAT "the rate was lowered to keep within the CPU budget"
#define PRIVILEGED_CAVEAT \
	"a set-user-ID or otherwise privileged program was run, and the kernel lets only root sample those"

struct recorder {
	struct file_helper *helper; /* or NULL */
	struct live_tasks *tasks;
	struct kernel_symbols *kernel; /* NULL if the kernel is not sampled */
	struct builder *builder;
	struct sampler *sampler;
	struct wait_watch *waits; /* or NULL */
	bool counts_young_waits, is_stopped;
	bool is_system_wide;
	struct span machine;
	int64_t polled_at;
	int64_t started_at, plan_started_at; /* since boot, as awake_time() gives it */
	int64_t slept;			     /* in suspend, before the open interval */
	struct idle_times idle;
	struct vitals_monitor vitals;
	uint64_t samples, dropped;
	struct amount first_event;     /* since the plan was last noted */
	uint64_t sampled_time;	       /* that the earlier ones stand for */
	uint64_t earlier_sampled_time; /* in the intervals before */
};

static int64_t time_asleep(void)
{
	int64_t since_boot = clock_ns(CLOCK_BOOTTIME);

	return since_boot - clock_ns(CLOCK_MONOTONIC);
}

/* The time since boot, but for any suspend in the open interval. That becomes a gap after it. */
static int64_t awake_time(const struct recorder *recorder)
{
	return clock_ns(CLOCK_MONOTONIC) + recorder->slept;
}

bool recorder_has_slept(const struct recorder *recorder)
{
	return time_asleep() - recorder->slept >= MIN_SLEEP;
}

static void begin_interval(struct recorder *recorder, int64_t last_end)
{
	int64_t sleep = recorder_has_slept(recorder) ? MAX(time_asleep() - recorder->slept, 0) : 0;

	recorder->slept += sleep;
	builder_set_time_offset(recorder->builder, recorder->slept);
	recorder->started_at = last_end + sleep;
	recorder->plan_started_at = recorder->started_at;
}

const struct plan *recorder_plan(const struct recorder *recorder)
{
	return sampler_plan(recorder->sampler);
}

static bool depends_on_clock(const struct plan *plan)
{
	return plan->top_frequency && event_is_cycles(&plan->list.events[0]);
}

uint64_t recorder_rate(const struct recorder *recorder)
{
	const struct plan *plan = recorder_plan(recorder);
	uint64_t rate = plan->rate;

	if (depends_on_clock(plan) && !plan_follows_clock(plan))
		return 0;
	return rate ? MAX(rate / sampler_divisor(recorder->sampler), 1) : 0;
}

static struct kernel_place find_in_kernel(void *context, uint64_t address, bool is_return)
{
	const struct recorder *recorder = context;

	if (!recorder->kernel)
		return (struct kernel_place){ 0 };
	return kernel_symbols_find(recorder->kernel, address, is_return, recorder->polled_at);
}

/* A timer also fires on a core that sleeps; a counter does not. */
static bool is_asleep(struct recorder *recorder, const struct sample_record *record,
		      const struct event *event)
{
	if (record->pid || !record->in_kernel)
		return false;
	if (!event_is_timer(event) && recorder_plan(recorder)->mode != MODE_WEIGHTED)
		return false;
	return !kernel_stack_is_in_softirq(&(struct kernel_names){ find_in_kernel, recorder },
					   record);
}

static void add_sample(void *context, const struct sample *sample,
		       const uint64_t weights[MAX_EVENTS])
{
	struct recorder *recorder = context;
	const struct event_list *list = &recorder_plan(recorder)->list;
	struct row row = { 0 };

	for (size_t i = 0; i < list->count; i++) {
		if (!weights[i] || is_asleep(recorder, &sample->record, &list->events[i]))
			continue;
		if (!row.stack)
			row = builder_place(recorder->builder, sample);
		builder_count_at(recorder->builder, row, list->events[i].name,
				 amount_thinned(sample->scale, weights[i] * sample->scale, 1),
				 sample->record.time);
		recorder->samples += sample->scale;
		if (i == 0) {
			recorder->first_event.samples += sample->scale;
			recorder->first_event.weight += weights[i] * sample->scale;
		}
		if (i == 0 && recorder->waits)
			wait_watch_sample(recorder->waits, sample, row);
	}
}

static void add_fact(void *context, const char *key, const char *text, uint64_t number)
{
	const struct recorder *recorder = context;

	builder_add_fact(recorder->builder, key, text, number);
}

static struct sampling_notes describe_plan(const struct recorder *recorder)
{
	const struct plan *plan = recorder_plan(recorder);
	struct sampling_notes notes = { .mode = plan_mode_name(plan),
					.main_event = plan->list.events[0].name,
					.rate = recorder_rate(recorder) };

	if (*plan->caveat)
		sampling_notes_add_caveat(&notes, plan->caveat);
	if (*plan->cpus_caveat)
		sampling_notes_add_caveat(&notes, plan->cpus_caveat);
	if (plan->is_inherited)
		sampling_notes_add_caveat(&notes, INHERITED_CAVEAT);
	if (plan->is_inherited && live_tasks_table(recorder->tasks)->has_privileged_exec)
		sampling_notes_add_caveat(&notes, PRIVILEGED_CAVEAT);
	if (!plan->features.sees_kernel && !plan->list.events[0].user_only)
		sampling_notes_add_caveat(&notes, USER_ONLY_CAVEAT);
	if (recorder->kernel && kernel_symbols_are_hidden(recorder->kernel))
		sampling_notes_add_caveat(&notes, HIDDEN_KERNEL_CAVEAT);
	if (sampler_divisor(recorder->sampler) > 1)
		sampling_notes_add_caveat(&notes, LOWERED_CAVEAT);
	return notes;
}

static void note_plan(struct recorder *recorder, int64_t until)
{
	const struct plan *plan = recorder_plan(recorder);
	struct sampling_notes notes = describe_plan(recorder);
	uint64_t duration = (uint64_t)(until - recorder->plan_started_at);

	builder_add_notes(recorder->builder, &notes, duration);
	for (size_t i = 0; i < plan->list.count; i++)
		if (plan->list.events[i].is_approximate || plan->mode == MODE_WEIGHTED)
			add_fact(recorder, FACT_ESTIMATE, plan->list.events[i].name, duration);
	if (depends_on_clock(plan))
		recorder->sampled_time +=
			(uint64_t)((double)recorder->first_event.weight * SECOND /
				   (double)sampler_take_frequency(recorder->sampler));
	else if (notes.rate)
		recorder->sampled_time += recorder->first_event.samples * (SECOND / notes.rate);
	recorder->first_event = (struct amount){ 0 };
	recorder->plan_started_at = until;
}

static void end_plan(void *context)
{
	note_plan(context, awake_time(context));
}

static bool start_tasks(struct recorder *recorder, const struct recorder_options *options,
			struct error *error)
{
	struct live_tasks_options tasks = { options->access, (uint32_t)options->request.pid,
					    options->limits, false };

	if (!options->access) {
		recorder->helper = file_helper_start(
			&(struct file_helper_options){ .name = "carom-files" }, error);
		if (!recorder->helper)
			return false;
		tasks.access = file_helper_access(recorder->helper);
		tasks.limits = (struct share_limits){ .memory = SHORT_RUN_MEMORY };
		tasks.keeps_copies = true;
	}
	recorder->tasks = live_tasks_new(&tasks);
	return recorder->tasks || fail_memory(error);
}

static bool samples_kernel(const struct plan *plan)
{
	for (size_t i = 0; plan->features.sees_kernel && i < plan->list.count; i++)
		if (!plan->list.events[i].user_only)
			return true;
	return false;
}

static bool start(struct recorder *recorder, const struct recorder_options *options,
		  struct error *error)
{
	struct sampler_sink sink = { add_sample, add_fact, end_plan, recorder };
	struct plan plan;

	if (!plan_make(&options->request, &plan, error) || !start_tasks(recorder, options, error))
		return false;
	/* Each thread then takes descriptors on each CPU. */
	if (plan.is_inherited)
		file_allow_many_open();
	if (samples_kernel(&plan))
		recorder->kernel = recorder->kernel ?: kernel_symbols_new();
	else
		kernel_symbols_free(TAKE(recorder->kernel));
	recorder->builder = builder_new(
		&(struct builder_options){ .tasks = live_tasks_table(recorder->tasks),
					   .kernel = { find_in_kernel, recorder },
					   .unwinds = options->request.stack_size,
					   .keeps_times = options->keeps_times,
					   .expects_rebuilds = options->expects_rebuilds });
	if (!recorder->builder || (samples_kernel(&plan) && !recorder->kernel))
		return fail_memory(error);
	/* Or the rings would overflow while the first sample in the kernel waits for its names. */
	if (recorder->kernel)
		kernel_symbols_await(recorder->kernel);
	if (options->waits.is_on)
		recorder->waits = wait_watch_new(&options->waits, &options->request, &plan,
						 recorder->builder, recorder->tasks, error);
	if (options->waits.is_on && !recorder->waits)
		return false;
	recorder->sampler = sampler_new(&options->request, &plan, recorder->tasks, sink,
					options->notices, error);
	return recorder->sampler &&
	       (!recorder->waits || wait_watch_start(recorder->waits, recorder->sampler, error));
}

struct recorder *recorder_new(const struct recorder_options *options, struct error *error)
{
	CLEANUP(recorder_freep) struct recorder *recorder = calloc(1, sizeof(*recorder));

	if (!recorder) {
		kernel_symbols_free(options->kernel);
		error_format(error, ENOMEM, "cannot start sampling");
		return NULL;
	}
	recorder->kernel = options->kernel;
	recorder->is_system_wide = !options->request.pid;
	span_identify_machine(&recorder->machine);
	os_release_read_version(recorder->machine.firmware);
	if (!start(recorder, options, error))
		return NULL;
	recorder->slept = time_asleep();
	builder_set_time_offset(recorder->builder, recorder->slept);
	recorder->started_at = awake_time(recorder);
	recorder->plan_started_at = recorder->started_at;
	idle_times_read(&recorder->idle);
	vitals_monitor_start(&recorder->vitals);

	struct sampling_notes notes = describe_plan(recorder);

	for (size_t i = 0; i < MAX_CAVEATS && notes.caveats[i]; i++)
		notice(&options->notices, "%s", notes.caveats[i]);
	return TAKE(recorder);
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	wait_watch_free(recorder->waits);
	sampler_free(recorder->sampler);
	builder_free(recorder->builder);
	kernel_symbols_free(recorder->kernel);
	live_tasks_free(recorder->tasks);
	file_helper_stop(recorder->helper);
	idle_times_free(&recorder->idle);
	vitals_monitor_free(&recorder->vitals);
	free(recorder);
}

int recorder_fd(const struct recorder *recorder)
{
	return sampler_fd(recorder->sampler);
}

bool recorder_is_quiet(const struct recorder *recorder)
{
	return sampler_is_quiet(recorder->sampler);
}

int64_t recorder_due(const struct recorder *recorder)
{
	return recorder->waits ? wait_watch_due(recorder->waits) : INT64_MAX;
}

int64_t recorder_take_longest_wait(struct recorder *recorder)
{
	return recorder->waits ? wait_watch_take_longest(recorder->waits) : 0;
}

void recorder_count_young_waits(struct recorder *recorder)
{
	recorder->counts_young_waits = true;
}

void recorder_poll(struct recorder *recorder)
{
	recorder->polled_at = clock_ns(CLOCK_MONOTONIC);
	sampler_drain(recorder->sampler, recorder->polled_at);
}

void recorder_set_limits(struct recorder *recorder, struct share_limits limits)
{
	live_tasks_table(recorder->tasks)->shares.limits = limits;
}

bool recorder_count_traffic(struct recorder *recorder, enum traffic_kind kind, bool is_wanted,
			    struct error *error)
{
	return vitals_monitor_count(&recorder->vitals, kind, is_wanted, error);
}

void recorder_stop(struct recorder *recorder)
{
	sampler_stop(recorder->sampler);
	recorder->is_stopped = true;
}

void recorder_set_divisor(struct recorder *recorder, unsigned divisor)
{
	sampler_set_divisor(recorder->sampler, divisor);
}

size_t recorder_entries(const struct recorder *recorder)
{
	return builder_entries(recorder->builder);
}

struct profile *recorder_open_profile(const struct recorder *recorder)
{
	return builder_profile(recorder->builder);
}

struct span recorder_open_span(const struct recorder *recorder)
{
	struct span span = recorder->machine;

	span.start = recorder->started_at;
	span.end = awake_time(recorder);
	span.wall_offset = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME);
	return span;
}

uint64_t recorder_sampled_time(const struct recorder *recorder)
{
	uint64_t rate = recorder_rate(recorder);

	return recorder->earlier_sampled_time + recorder->sampled_time +
	       (rate ? recorder->first_event.samples * (SECOND / rate) : 0);
}

static struct load measure_load(struct recorder *recorder, int64_t end)
{
	CLEANUP(idle_times_free) struct idle_times before = recorder->idle;
	struct load load = { .start = recorder->started_at, .end = end };
	int64_t elapsed = end - load.start;
	char number[24];

	recorder->idle = (struct idle_times){ 0 };
	idle_times_read(&recorder->idle);
	vec_for_each(now, &recorder->idle.cpus) {
		uint64_t busy;

		if (!idle_times_find_busy(&before, now, elapsed, &busy))
			continue;
		snprintf(number, sizeof(number), "%" PRIu64, now->cpu);
		add_fact(recorder, FACT_BUSY, number, busy);
		/* The load is shared out by the samples, and such a CPU has none. */
		if (CPU_ISSET(now->cpu, &recorder_plan(recorder)->left_out))
			continue;
		load.busy += busy;
		load.capacity += (uint64_t)elapsed;
	}
	/* The machine's load is not the target's, and idle time comes in steps. */
	if (!recorder->is_system_wide || elapsed < MIN_IDLE_STEPS * idle_times_resolution())
		load.busy = MIN(recorder->sampled_time, load.capacity);
	return load;
}

/* Each piece of a wait has the length so far, so a wait that has just begun is better left whole.
 */
static void settle_waits(struct recorder *recorder, const struct span *span)
{
	int64_t young = MIN((span->end - span->start) / 10, SECOND);

	if (recorder->is_stopped)
		wait_watch_stop(recorder->waits);
	wait_watch_settle(recorder->waits,
			  recorder->polled_at - (recorder->counts_young_waits ? 0 : young));
	recorder->counts_young_waits = false;
}

static void save_late_name(void *context, const struct kernel_part *module,
			   const struct kernel_function *function)
{
	builder_save_kernel_name(context, module, function);
}

struct profile *recorder_take(struct recorder *recorder, struct span *span)
{
	recorder_poll(recorder);
	*span = recorder_open_span(recorder);
	note_plan(recorder, span->end);
	if (recorder->dropped)
		add_fact(recorder, FACT_DROPPED, "", recorder->dropped);

	struct load load = measure_load(recorder, span->end);

	if (recorder->waits)
		settle_waits(recorder, span);
	if (recorder->kernel)
		kernel_symbols_take_late(recorder->kernel, save_late_name, recorder->builder);
	/* Saving names reads files. */
	live_tasks_begin_round(recorder->tasks, recorder->polled_at);

	const struct profile *open = builder_profile(recorder->builder);
	CLEANUP(profile_freep) struct profile *taken = builder_take(recorder->builder, &load);

	load.vitals = vitals_monitor_take(&recorder->vitals, live_tasks_table(recorder->tasks),
					  load.end - load.start);
	if (recorder->waits && builder_profile(recorder->builder) != open)
		wait_watch_turn(recorder->waits, taken);
	live_tasks_end_round(recorder->tasks);
	begin_interval(recorder, span->end);
	recorder->dropped += recorder->samples;
	recorder->samples = 0;
	recorder->earlier_sampled_time += recorder->sampled_time;
	recorder->sampled_time = 0;
	if (!taken || !vec_push(&span->loads, load))
		return NULL;
	recorder->dropped = 0;
	return TAKE(taken);
}

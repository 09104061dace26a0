#include "recorder/recorder.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/file.h"
#include "recorder/stacks.h"

#define INHERITED_CAVEAT \
	"events were inherited by each task, so tasks shorter than one period are missed; per-CPU events need root, CAP_PERFMON or kernel.perf_event_paranoid=0"
#define USER_ONLY_CAVEAT \
	"time in the kernel is not sampled; that needs root, CAP_PERFMON or kernel.perf_event_paranoid=1"
#define HIDDEN_KERNEL_CAVEAT \
	"kernel addresses are hidden, so kernel time has no names; that needs CAP_SYSLOG, kernel.kptr_restrict below 2 and CONFIG_KALLSYMS"
#define LOWERED_CAVEAT "the rate was lowered to keep within the CPU budget"

struct recorder {
	struct sampler *sampler;
	struct stack_maker maker;
	bool is_system_wide;
	struct span machine;
	int64_t started_at, plan_started_at; /* since boot */
	struct idle_times idle;
	uint32_t event_names[MAX_EVENTS]; /* in the profile; 0 until used */
	uint64_t samples, dropped;
	uint64_t first_event_samples; /* since the plan was last noted */
	uint64_t sampled_time;	      /* that the earlier ones stand for */
};

const struct plan *recorder_plan(const struct recorder *recorder)
{
	return sampler_plan(recorder->sampler);
}

uint64_t recorder_rate(const struct recorder *recorder)
{
	uint64_t rate = recorder_plan(recorder)->rate;

	return rate ? MAX(rate / sampler_divisor(recorder->sampler), 1) : 0;
}

/* A timer also fires on a core that sleeps; a counter does not. */
static bool is_asleep(struct recorder *recorder, const struct sample *sample,
		      const struct event *event)
{
	return !sample->record.pid && sample->record.in_kernel &&
	       (event_is_timer(event) || recorder_plan(recorder)->mode == MODE_WEIGHTED) &&
	       !stack_is_in_softirq(&recorder->maker, sample);
}

static void add_sample(void *context, const struct sample *sample)
{
	struct recorder *recorder = context;
	const struct event_list *list = &recorder_plan(recorder)->list;
	struct profile *profile = recorder->maker.profile;
	struct row row = { 0 };

	for (size_t i = 0; i < list->count; i++) {
		if (!sample->weights[i] || is_asleep(recorder, sample, &list->events[i]))
			continue;
		if (!row.stack) {
			row.stack = stack_make(&recorder->maker, sample);
			row.labels = stack_labels(&recorder->maker, sample);
		}
		if (!recorder->event_names[i])
			recorder->event_names[i] =
				profile_add_string(profile, list->events[i].name);
		row.event = recorder->event_names[i];
		profile_add_amount(profile, row, (struct amount){ 1, sample->weights[i] });
		recorder->samples++;
		recorder->first_event_samples += !i;
	}
}

static void add_fact(void *context, const char *key, const char *text, uint64_t number)
{
	const struct recorder *recorder = context;

	profile_add_fact(recorder->maker.profile, key, text, number);
}

static size_t list_caveats(const struct recorder *recorder, const char *caveats[5])
{
	const struct plan *plan = recorder_plan(recorder);
	size_t count = 0;

	if (*plan->caveat)
		caveats[count++] = plan->caveat;
	if (plan->is_inherited)
		caveats[count++] = INHERITED_CAVEAT;
	if (!plan->features.sees_kernel && !plan->list.events[0].user_only)
		caveats[count++] = USER_ONLY_CAVEAT;
	if (recorder->maker.kernel && kernel_symbols_are_hidden(recorder->maker.kernel))
		caveats[count++] = HIDDEN_KERNEL_CAVEAT;
	if (sampler_divisor(recorder->sampler) > 1)
		caveats[count++] = LOWERED_CAVEAT;
	return count;
}

static void note_plan(struct recorder *recorder, int64_t until)
{
	const struct plan *plan = recorder_plan(recorder);
	struct profile *profile = recorder->maker.profile;
	uint64_t duration = (uint64_t)(until - recorder->plan_started_at);
	const char *caveats[5];
	uint64_t hertz = recorder_rate(recorder);
	char rate[24];

	snprintf(rate, sizeof(rate), "%" PRIu64, hertz);
	profile_add_fact(profile, FACT_DURATION, "", duration);
	profile_add_fact(profile, FACT_MODE, sampling_mode_name(plan->mode), duration);
	profile_add_fact(profile, FACT_EVENT, plan->list.events[0].name, duration);
	if (hertz) {
		profile_add_fact(profile, FACT_RATE, rate, duration);
		recorder->sampled_time += recorder->first_event_samples * (SECOND / hertz);
	}
	recorder->first_event_samples = 0;
	for (size_t i = 0, count = list_caveats(recorder, caveats); i < count; i++)
		profile_add_fact(profile, FACT_CAVEAT, caveats[i], duration);
	for (size_t i = 0; i < plan->list.count; i++)
		if (plan->list.events[i].is_approximate || plan->mode == MODE_WEIGHTED)
			profile_add_fact(profile, FACT_ESTIMATE, plan->list.events[i].name,
					 duration);
	recorder->plan_started_at = until;
	memset(recorder->event_names, 0, sizeof(recorder->event_names));
}

static void end_plan(void *context)
{
	note_plan(context, clock_ns(CLOCK_BOOTTIME));
}

static bool prepare(struct recorder *recorder, const struct recorder_options *options,
		    const struct plan *plan)
{
	struct stack_maker *maker = &recorder->maker;
	bool needs_kernel = false;

	for (size_t i = 0; i < plan->list.count; i++)
		needs_kernel |= plan->features.sees_kernel && !plan->list.events[i].user_only;
	recorder->is_system_wide = !options->request.pid;
	span_identify_machine(&recorder->machine);
	maker->generation = 1;
	maker->opener = options->opener;
	maker->profile = profile_new();
	maker->kernel = needs_kernel ? kernel_symbols_new() : NULL;
	maker->unwinder = options->request.stack_size ? unwinder_new() : NULL;
	return maker->profile && (maker->kernel || !needs_kernel) &&
	       (maker->unwinder || !options->request.stack_size);
}

struct recorder *recorder_new(const struct recorder_options *options, struct error *error)
{
	CLEANUP(recorder_freep) struct recorder *recorder = calloc(1, sizeof(*recorder));
	struct sampler_sink sink = { add_sample, add_fact, end_plan, recorder };
	const char *caveats[5];
	struct plan plan;

	/* Every mapped file is held open, and an inherited event takes one per thread and CPU. */
	file_allow_many_open();
	if (!plan_make(&options->request, &plan, error))
		return NULL;
	if (!recorder || !prepare(recorder, options, &plan)) {
		error_format(error, ENOMEM, "cannot start sampling");
		return NULL;
	}
	recorder->sampler = sampler_new(&options->request, &plan, options->opener, sink,
					options->notices, error);
	if (!recorder->sampler)
		return NULL;
	recorder->started_at = recorder->plan_started_at = clock_ns(CLOCK_BOOTTIME);
	idle_times_read(&recorder->idle);
	for (size_t i = 0, count = list_caveats(recorder, caveats); i < count; i++)
		notice(&options->notices, "%s", caveats[i]);
	return TAKE(recorder);
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	vec_free(&recorder->maker.used_images.images);
	sampler_free(recorder->sampler);
	unwinder_free(recorder->maker.unwinder);
	kernel_symbols_free(recorder->maker.kernel);
	profile_free(recorder->maker.profile);
	idle_times_free(&recorder->idle);
	free(recorder);
}

int recorder_fd(const struct recorder *recorder)
{
	return sampler_fd(recorder->sampler);
}

void recorder_poll(struct recorder *recorder)
{
	recorder->maker.now = clock_ns(CLOCK_MONOTONIC);
	sampler_drain(recorder->sampler, recorder->maker.now);
}

void recorder_stop(struct recorder *recorder)
{
	sampler_stop(recorder->sampler);
}

void recorder_set_divisor(struct recorder *recorder, unsigned divisor)
{
	sampler_set_divisor(recorder->sampler, divisor);
}

size_t recorder_entries(const struct recorder *recorder)
{
	return profile_entries(recorder->maker.profile);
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
		const struct idle_time *then = vec_floor(&before.cpus, cpu, now->cpu);

		if (!then || then->cpu != now->cpu)
			continue;

		uint64_t busy = (uint64_t)(elapsed - MIN(MAX(now->idle - then->idle, 0), elapsed));

		snprintf(number, sizeof(number), "%" PRIu64, now->cpu);
		profile_add_fact(recorder->maker.profile, FACT_BUSY, number, busy);
		load.busy += busy;
		load.capacity += (uint64_t)elapsed;
	}
	/* The machine's load is not the target's. */
	if (!recorder->is_system_wide)
		load.busy = MIN(recorder->sampled_time, load.capacity);
	load_find_consumers(&load, recorder->maker.profile);
	return load;
}

struct profile *recorder_take(struct recorder *recorder, struct span *span)
{
	CLEANUP(profile_freep) struct profile *next = profile_new();
	struct stack_maker *maker = &recorder->maker;

	*span = recorder->machine;
	recorder_poll(recorder);
	if (!next)
		return NULL;
	span->start = recorder->started_at;
	span->end = clock_ns(CLOCK_BOOTTIME);
	span->wall_offset = clock_ns(CLOCK_REALTIME) - span->end;
	note_plan(recorder, span->end);
	used_images_release(&maker->used_images, maker->profile);
	if (recorder->dropped)
		profile_add_fact(maker->profile, FACT_DROPPED, "", recorder->dropped);

	struct load load = measure_load(recorder, span->end);
	CLEANUP(profile_freep) struct profile *taken = maker->profile;
	bool ok = vec_push(&span->loads, load) && !profile_failed(taken);

	maker->profile = TAKE(next);
	maker->generation = maker->generation + 1 ?: 1;
	recorder->started_at = span->end;
	recorder->dropped = ok ? 0 : recorder->dropped + recorder->samples;
	recorder->samples = recorder->sampled_time = 0;
	return ok ? TAKE(taken) : NULL;
}

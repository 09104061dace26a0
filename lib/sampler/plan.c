#include "sampler/plan.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/file.h"
#include "perf/records.h"

/* With the spare event, that fills the four event counters of the smallest cores. */
#define MAX_EVENTS_OFF_CYCLE_COUNTER 3

static const struct event timer = { .name = "cpu-clock",
				    .type = PERF_TYPE_SOFTWARE,
				    .config = PERF_COUNT_SW_CPU_CLOCK };

static struct perf_event_attr sampling_attr(const struct sampling_request *request,
					    const struct plan *plan, const struct event *event,
					    uint64_t cycles_per_second)
{
	struct perf_event_attr attr = perf_attr(event, &plan->features);

	attr.sample_type = RECORD_SAMPLE_TYPE;
	attr.sample_id_all = 1;
	attr.read_format = PERF_READ_TIMES;
	if (request->stack_size) {
		attr.sample_type |=
			PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.exclude_callchain_user = 1;
		/* Recent kernels refuse to be asked, even with exclude_kernel. */
		attr.exclude_callchain_kernel = attr.exclude_kernel;
		attr.sample_regs_user = unwind_register_mask(SAMPLED_MACHINE);
		attr.sample_stack_user = request->stack_size;
	}
	/* A fixed period leaves idle cores alone, and makes every sample weigh the same. */
	if (event_is_timer(event)) {
		attr.sample_period = request->period ? MAX(request->period, SECOND / MAX_RATE)
						     : SECOND / plan->rate;
	} else if (request->period) {
		attr.sample_period = request->period;
	} else if (event_is_cycles(event)) {
		attr.sample_period = cycles_per_second / plan->rate;
	} else {
		attr.freq = 1;
		attr.sample_freq = plan->rate;
		attr.sample_type |= PERF_SAMPLE_PERIOD;
	}
	/* An inherited period cannot be varied later, so it is set off from the round rates. */
	if (plan->is_inherited && plan->may_vary_period && !attr.freq)
		attr.sample_period -= attr.sample_period * 382 / 10000;
	return attr;
}

/* Where the core cannot filter by mode, the sampler does it. */
static void filter_mode_if_possible(const struct event *event, struct perf_event_attr *attr)
{
	struct perf_event_attr filtered = *attr;

	filtered.exclude_kernel |= event->user_only;
	filtered.exclude_user = event->kernel_only;
	if ((event->user_only || event->kernel_only) && !perf_try(&filtered, -1))
		*attr = filtered;
}

static void make_attrs(const struct sampling_request *request, uint64_t cycles_per_second,
		       struct plan *plan)
{
	bool is_weighted = plan->mode == MODE_WEIGHTED;

	plan->attr_count = is_weighted ? 1 : plan->list.count;
	for (size_t i = 0; i < plan->attr_count; i++) {
		const struct event *event = is_weighted ? &timer : &plan->list.events[i];

		plan->attrs[i] = sampling_attr(request, plan, event, cycles_per_second);
		filter_mode_if_possible(event, &plan->attrs[i]);
		plan->attrs[i].exclude_idle = event_is_timer(event) && request->pid && !is_weighted;
	}
	if (is_weighted) {
		plan->attrs[0].sample_type |= PERF_SAMPLE_READ;
		plan->attrs[0].read_format = PERF_FORMAT_GROUP;
	}

	const struct event *first = is_weighted ? &timer : &plan->list.events[0];
	uint64_t per_second = 0;

	if (event_is_timer(first))
		per_second = SECOND;
	if (event_is_cycles(first))
		per_second = cycles_per_second;
	if (!plan->attrs[0].freq)
		plan->rate = (per_second + plan->attrs[0].sample_period / 2) /
			     plan->attrs[0].sample_period;
}

static struct event timer_in_place_of(const struct event *hardware)
{
	struct event event = timer;

	event.user_only = hardware->user_only;
	event.kernel_only = hardware->kernel_only;
	snprintf(event.name, sizeof(event.name), "%s%s", timer.name,
		 event_modifier(!event.kernel_only, !event.user_only));
	return event;
}

/* The timer takes the place of the first hardware event or timer, and the other such are dropped.
 */
static void use_timer(struct plan *plan)
{
	struct event_list list = { 0 };
	bool has_timer = false;

	for (size_t i = 0; i < plan->list.count; i++) {
		const struct event *event = &plan->list.events[i];

		if (!event_is_hardware(event) && !event_is_timer(event)) {
			list.events[list.count++] = *event;
		} else if (!has_timer) {
			list.events[list.count++] = timer_in_place_of(event);
			has_timer = true;
		}
	}
	plan->list = list;
	plan->mode = MODE_TIMER;
}

const char *plan_mode_name(const struct plan *plan)
{
	return plan->mode == MODE_WEIGHTED ? sampling_mode_name(plan->mode)
					   : event_list_mode(&plan->list);
}

bool plan_follows_clock(const struct plan *plan)
{
	return plan->top_frequency && plan->may_vary_period && !plan->is_inherited;
}

void plan_fall_back(const struct sampling_request *request, const char *cause, struct plan *plan)
{
	struct sampling_request by_rate = *request;

	by_rate.period = 0;
	plan->rate = MIN(plan->rate ?: request->rate, MAX_RATE);
	plan->top_frequency = 0;
	plan->leaves_cycle_counter = false;
	use_timer(plan);
	make_attrs(&by_rate, 0, plan);
	snprintf(plan->caveat, sizeof(plan->caveat),
		 "sampling by timer (cpu-clock), because %s; run 'carom doctor'", cause);
}

void plan_take_cycle_counter(struct plan *plan)
{
	plan->leaves_cycle_counter = false;
	plan->features.avoids_cycle_counter = false;
	for (size_t i = 0; i < plan->attr_count; i++) {
		struct perf_event_attr attr = perf_attr(&plan->list.events[i], &plan->features);

		plan->attrs[i].type = attr.type;
		plan->attrs[i].config = attr.config;
	}
}

/*
 * ARMv7 has one cycle counter, and an event on a CPU always wins it from an event on a task. While
 * the service held it, "perf record" and "perf stat" of a program would count no cycles at all.
 */
static void leave_cycle_counter(const struct pmu_diagnosis *diagnosis, struct plan *plan)
{
	if (!strstr(diagnosis->wiring.driver, "armv7_cortex_") ||
	    plan->features.avoids_cycle_counter || plan->list.count > MAX_EVENTS_OFF_CYCLE_COUNTER)
		return;
	for (size_t i = 0; i < plan->list.count; i++)
		plan->leaves_cycle_counter |= event_is_cycles(&plan->list.events[i]);
	plan->features.avoids_cycle_counter = plan->leaves_cycle_counter;
}

enum sampling_mode plan_best_mode(const struct pmu_diagnosis *diagnosis,
				  const struct perf_features *features)
{
	if (diagnosis->verdict == PMU_WORKS)
		return MODE_HARDWARE;
	/*
	 * Only with no interrupt at all: even a counter that is merely read overflows in time.
	 * Inherited events cannot be read at samples before Linux 6.12.
	 */
	return diagnosis->verdict == PMU_COUNTING_ONLY && features->has_cpu_events ? MODE_WEIGHTED
										   : MODE_TIMER;
}

static int try_on_all_cores(const struct event *event, const struct perf_features *features,
			    const struct pmu_diagnosis *diagnosis)
{
	struct perf_event_attr attr = perf_attr(event, features);
	int code = event_is_hardware(event) ? 0 : perf_try(&attr, -1);

	vec_for_each(core, &diagnosis->cores)
		if (!code && !core->is_left_out)
			code = perf_try(&attr, core->cpu);
	return code;
}

bool plan_can_use(const struct event *event, const struct perf_features *features,
		  const struct pmu_diagnosis *diagnosis)
{
	return (!event_is_hardware(event) || plan_best_mode(diagnosis, features) != MODE_TIMER) &&
	       !try_on_all_cores(event, features, diagnosis);
}

/* Events that took turns on the counters would give wrong ratios. A group tells, as it must fit. */
static bool fits_the_counters(const struct plan *plan)
{
	int fds[MAX_EVENTS];
	size_t opened = 0;
	bool fits = true;

	for (size_t i = 0; fits && i < plan->list.count; i++) {
		struct perf_event_attr attr = perf_attr(&plan->list.events[i], &plan->features);

		if (!event_is_hardware(&plan->list.events[i]))
			continue;
		/* The ARM driver leaves disabled events out of its check; these never start. */
		attr.enable_on_exec = 1;
		fds[opened] = perf_open(&attr, 0, -1, opened ? fds[0] : -1);
		fits = fds[opened] >= 0;
		opened += fits;
	}
	while (opened)
		close(fds[--opened]);
	return fits;
}

static bool check_events(const struct plan *plan, const struct pmu_diagnosis *diagnosis,
			 struct error *error)
{
	for (size_t i = 0; i < plan->list.count; i++) {
		const struct event *event = &plan->list.events[i];
		int code = try_on_all_cores(event, &plan->features, diagnosis);

		if (event->kernel_only && !plan->features.sees_kernel) {
			perf_explain_refusal("sampling the kernel", 1, error);
			return false;
		}
		if (code)
			return fail(
				error,
				"the kernel refuses the event '%s' (%s); 'carom events' lists those that work here",
				event->name, strerror(code));
	}
	return fits_the_counters(plan) ||
	       fail(error,
		    "this core has too few counters for these events at once; leave some out");
}

static bool choose_mode(const struct sampling_request *request,
			const struct pmu_diagnosis *diagnosis, struct plan *plan,
			struct error *error)
{
	enum sampling_mode best = plan_best_mode(diagnosis, &plan->features);
	struct pmu_advice advice = pmu_advice(diagnosis);

	plan->mode = MAX(best, request->best_mode);
	if (plan->mode == MODE_WEIGHTED && plan->is_inherited)
		plan->mode = MODE_TIMER;
	if (plan->mode > request->best_mode && best == MODE_HARDWARE)
		advice = (struct pmu_advice){ "", "counter-weighted samples need per-CPU events",
					      "run as root" };
	if (plan->mode > request->best_mode)
		snprintf(plan->caveat, sizeof(plan->caveat),
			 "sampling by timer (%s), because %s; %s",
			 plan->mode == MODE_WEIGHTED ? "weighted by the counters" : timer.name,
			 advice.cause, advice.remedy);
	if (plan->mode != MODE_TIMER)
		return true;

	for (size_t i = 0; i < plan->list.count; i++) {
		const struct event *event = &plan->list.events[i];

		if (!event_is_hardware(event) || event_is_cycles(event))
			continue;
		if (request->best_mode == MODE_TIMER)
			return fail(error, "the event '%s' cannot be sampled in timer mode",
				    event->name);
		return fail(error, "cannot sample '%s', because %s; %s", event->name, advice.cause,
			    advice.remedy);
	}
	use_timer(plan);
	return true;
}

static bool needs_hardware(const struct event_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		if (event_is_hardware(&list->events[i]))
			return true;
	return false;
}

static bool choose_cpus(const struct sampling_request *request, struct plan *plan,
			struct error *error)
{
	const char *reason = "isolated; to sample there too, give --cpus all (cpus in caromd.conf)";
	cpu_set_t possible, online, online_left_out;
	char list[128];

	cpus_read("", "possible", &possible);
	cpus_read("", "online", &online);
	cpus_read_isolated("", &plan->left_out);
	if (CPU_COUNT(&request->cpus)) {
		CPU_XOR(&plan->left_out, &possible, &request->cpus);
		reason = "not among those asked for";
	}
	CPU_AND(&online_left_out, &online, &plan->left_out);
	if (!CPU_COUNT(&online_left_out))
		return true;
	cpus_format(&online_left_out, list, sizeof(list));
	if (CPU_EQUAL(&online_left_out, &online))
		return fail(error, "none of the CPUs to sample is online; choose among %s", list);
	snprintf(plan->cpus_caveat, sizeof(plan->cpus_caveat), "CPU %s is left out, as it is %s",
		 list, reason);
	if (CPU_COUNT(&online_left_out) > 1)
		snprintf(plan->cpus_caveat, sizeof(plan->cpus_caveat),
			 "CPUs %s are left out, as they are %s", list, reason);
	return true;
}

static bool begin_plan(const struct sampling_request *request, struct board_description *board,
		       struct plan *plan, struct error *error)
{
	/* The kernel lowers this by itself when interrupts are slow. */
	long long limit = file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", MAX_RATE);

	*plan = (struct plan){ .mode = MODE_TIMER,
			       .rate = request->rate,
			       .may_vary_period = !request->period };
	if (!board_describe("", board, error) || !choose_cpus(request, plan, error))
		return false;
	if (!event_list_parse(request->events ?: "cycles", board, &plan->list, error))
		return false;
	if (!request->period && request->rate > (uint64_t)limit)
		return fail(
			error,
			"%" PRIu64
			" Hz is above the kernel's limit; ask for at most %lld, or raise the sysctl kernel.perf_event_max_sample_rate",
			request->rate, limit);
	return true;
}

static bool needs_diagnosis(const struct sampling_request *request, const struct plan *plan)
{
	return needs_hardware(&plan->list) && request->best_mode != MODE_TIMER;
}

bool plan_make(const struct sampling_request *request, struct plan *plan, struct error *error)
{
	CLEANUP(pmu_diagnosis_free) struct pmu_diagnosis diagnosis = { .verdict = PMU_ABSENT };
	struct board_description board;

	if (!begin_plan(request, &board, plan, error) || !perf_probe(&plan->features, error))
		return false;
	plan->is_inherited = !plan->features.has_cpu_events;
	if (plan->is_inherited && !request->pid) {
		perf_explain_refusal("sampling the whole system", 0, error);
		return false;
	}
	if (needs_diagnosis(request, plan) &&
	    !pmu_diagnose_without(&plan->left_out, &board, &plan->features, SELF_TEST_PERIODS,
				  &diagnosis, error))
		return false;
	if (needs_hardware(&plan->list) && !choose_mode(request, &diagnosis, plan, error))
		return false;
	if (request->leaves_cycle_counter && plan->mode != MODE_TIMER)
		leave_cycle_counter(&diagnosis, plan);
	make_attrs(request, diagnosis.cycles_per_second, plan);
	for (size_t i = 0; plan->mode == MODE_HARDWARE && i < plan->list.count; i++)
		if (diagnosis.has_frequency_scaling && event_is_cycles(&plan->list.events[i]))
			plan->top_frequency = diagnosis.cycles_per_second;
	return check_events(plan, &diagnosis, error);
}

static bool needs_only_cycles(const struct event_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		if (event_is_hardware(&list->events[i]) && !event_is_cycles(&list->events[i]))
			return false;
	return true;
}

bool plan_check(const struct sampling_request *request, struct error *error)
{
	CLEANUP(pmu_diagnosis_free) struct pmu_diagnosis diagnosis = { .verdict = PMU_ABSENT };
	struct board_description board;
	struct error refusal;
	struct plan plan;

	if (!begin_plan(request, &board, &plan, error))
		return false;
	/* A timer can always stand in for cycles. */
	if (needs_only_cycles(&plan.list))
		return true;
	if (request->best_mode == MODE_TIMER)
		return choose_mode(request, &diagnosis, &plan, error);
	if (!perf_probe(&plan.features, &refusal) || !plan.features.sees_kernel)
		return true;
	if (!pmu_diagnose_without(&plan.left_out, &board, &plan.features, SELF_TEST_PERIODS,
				  &diagnosis, error))
		return false;
	/* It may well be the service that holds the counters. */
	if (diagnosis.verdict == PMU_IN_USE)
		diagnosis.verdict = PMU_WORKS;
	return choose_mode(request, &diagnosis, &plan, error) &&
	       check_events(&plan, &diagnosis, error);
}

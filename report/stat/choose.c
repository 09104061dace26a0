/* Which events can be counted rightly here. One core is never the system. */
#include "base/text.h"
#include "sampler/selftest.h"
#include "stat/tally.h"
#include "view/notes.h"

#define USUAL_EVENTS "cycles,instructions,cache-misses,branch-misses,context-switches,page-faults"

struct perf_event_attr tally_attr(const struct tally *tally, const struct event *event)
{
	struct perf_event_attr attr = perf_attr(event, &tally->features);

	attr.exclude_kernel |= event->user_only;
	attr.exclude_user = event->kernel_only;
	attr.read_format = PERF_READ_TIMES;
	attr.inherit = tally->request.pid != 0;
	attr.enable_on_exec = tally->request.starts_at_exec;
	return attr;
}

/* A counter that is only read overflows too, and its interrupt must not go astray. */
static bool can_count(const struct pmu_diagnosis *diagnosis)
{
	enum pmu_routing routing = diagnosis->wiring.routing;

	if (diagnosis->verdict == PMU_IN_USE)
		return routing == ROUTING_ALL_CORES || routing == ROUTING_NO_INTERRUPT;
	return diagnosis->verdict == PMU_WORKS || diagnosis->verdict == PMU_COUNTING_ONLY;
}

static bool happens_in_kernel(const struct event *event)
{
	return event->kernel_only || (event->type == PERF_TYPE_SOFTWARE &&
				      (event->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
				       event->config == PERF_COUNT_SW_CPU_MIGRATIONS));
}

static bool check_event(const struct tally *tally, const struct event *event,
			const struct pmu_diagnosis *diagnosis, struct error *error)
{
	bool has_modifier = event->user_only || event->kernel_only;

	if (event_is_hardware(event) && !can_count(diagnosis))
		return fail(error, "hardware events cannot be counted, because %s; %s",
			    pmu_advice(diagnosis).cause, pmu_advice(diagnosis).remedy);
	if (happens_in_kernel(event) && !tally->features.sees_kernel) {
		perf_explain_refusal("counting in the kernel", 1, error);
		return false;
	}

	struct perf_event_attr attr = tally_attr(tally, event);
	int code = perf_try(&attr, -1);

	/* A timer takes a modifier, and counts all the time regardless. */
	if (has_modifier && (code || event_is_timer(event)))
		return fail(
			error,
			"'%s' cannot be counted in one mode alone here; leave the modifier out, or sample it with 'carom record'",
			event->name);
	return !code ||
	       fail(error,
		    "the kernel refuses the event '%s' (%s); 'carom events' lists those that work here",
		    event->name, strerror(code));
}

static void add_event(struct tally *tally, struct event event)
{
	size_t length = strlen(event.name);

	if (!tally->features.sees_kernel && !event.user_only && !event_is_timer(&event))
		text_copy(event.name + length, sizeof(event.name) - length,
			  event_modifier(true, false));
	tally->events[tally->event_count++].event = event;
}

/* A process counts wherever it runs. */
static bool choose_cpus(struct tally *tally, const struct notices *notices, struct error *error)
{
	cpu_set_t online, left_out;
	char list[128];

	cpus_read("", "online", &online);
	if (!CPU_COUNT(&online))
		return fail(error, "cannot list the online CPUs; mount /sys");
	CPU_ZERO(&left_out);
	if (CPU_COUNT(&tally->request.cpus))
		CPU_XOR(&left_out, &online, &tally->request.cpus);
	else if (!tally->request.pid)
		cpus_read_isolated("", &left_out);
	CPU_AND(&left_out, &left_out, &online);
	CPU_XOR(&tally->cpus, &online, &left_out);
	cpus_format(&left_out, list, sizeof(list));
	if (*list && !CPU_COUNT(&tally->request.cpus))
		notice(notices,
		       "isolated CPUs are left out (%s); to count there too, give --cpus all",
		       list);
	return CPU_COUNT(&tally->cpus) ||
	       fail(error, "none of the CPUs to count on is online; choose among %s", list);
}

bool tally_choose(struct tally *tally, const struct board_description *board, struct error *error)
{
	CLEANUP(pmu_diagnosis_free) struct pmu_diagnosis diagnosis = { .verdict = PMU_ABSENT };
	const struct notices notices = notes_collector(&tally->notes);
	const char *named = tally->request.events;
	struct event_list list;

	if (!choose_cpus(tally, &notices, error) ||
	    !event_list_parse(named ?: USUAL_EVENTS, board, &list, error) ||
	    !perf_probe(&tally->features, error))
		return false;
	if (!tally->request.pid && !tally->features.has_cpu_events) {
		perf_explain_refusal("counting the whole system", 0, error);
		return false;
	}
	if (!strcmp(event_list_mode(&list), "hardware") &&
	    !pmu_diagnose(board, &tally->features, SELF_TEST_PERIODS, &diagnosis, error))
		return false;
	tally->needs_polling = can_count(&diagnosis) && diagnosis.verdict != PMU_WORKS;
	for (size_t i = 0; i < list.count; i++) {
		if (check_event(tally, &list.events[i], &diagnosis, error))
			add_event(tally, list.events[i]);
		else if (named)
			return false;
		else
			notice(&notices, "%s", error->message);
	}
	return true;
}

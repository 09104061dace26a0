#include "view/ratios.h"

#include <math.h>

/* With fewer samples of its base, a ratio's standard error is over a fifth of it. */
#define MIN_SAMPLES 25

static const char *const cycle_names[] = { "cycles", "CPU_CYCLES", "CLOCK_CYCLES",
					   "UNHALTED_CORE_CYCLES", NULL };
static const char *const instruction_names[] = { "instructions", "INST_OUT_OF_RENAME_STAGE",
						 "INST_RETIRED", "INSTRUCTIONS_RETIRED", NULL };
static const char *const timer_names[] = { "cpu-clock", "task-clock", NULL };

static bool is_one_of(const char *event, const char *const *names)
{
	size_t length = strcspn(event, ":");

	for (; *names; names++)
		if (strlen(*names) == length && !strncmp(event, *names, length))
			return true;
	return false;
}

bool event_name_is_cycles(const char *event)
{
	return is_one_of(event, cycle_names);
}

bool event_name_is_instructions(const char *event)
{
	return is_one_of(event, instruction_names);
}

/* The number of events if there is none. */
static size_t find_event(const struct breakdown *breakdown, const char *const *names)
{
	size_t event = 0;

	while (event < breakdown->event_count && !is_one_of(breakdown->events[event], names))
		event++;
	return event;
}

static double mean_weight(struct amount amount)
{
	return (double)amount.weight / fmax(amount_real_samples(amount), 1);
}

void ratios_choose(struct ratios *ratios, const struct breakdown *breakdown,
		   const struct profile *profile)
{
	size_t count = breakdown->event_count, cycles = find_event(breakdown, cycle_names);
	size_t instructions = find_event(breakdown, instruction_names);

	ratios->count = 0;
	for (size_t event = 0; event < count; event++) {
		const char *name = breakdown->events[event];
		bool counts_cycles = strcasestr(name, "cycles");
		struct ratio ratio = { .event = event,
				       .base = instructions < count && !counts_cycles ? instructions
										      : cycles,
				       .scale = 1000 };

		if (event == instructions)
			ratio = (struct ratio){
				.name = "IPC", .event = event, .base = cycles, .scale = 1
			};
		else
			snprintf(ratio.name, sizeof(ratio.name), "%s/%s", name,
				 ratio.base == cycles ? "kcycle" : "kinst");
		/* The timer is there because the counters failed, so it covers another time than
		 * they do. */
		if (ratio.base == count || event == cycles || is_one_of(name, timer_names))
			continue;
		ratio.is_estimate =
			profile_has_fact(profile, FACT_ESTIMATE, name) ||
			profile_has_fact(profile, FACT_ESTIMATE, breakdown->events[ratio.base]);
		ratio.usual_weight = mean_weight(profile_total(profile, name));
		ratios->all[ratios->count++] = ratio;
	}
}

bool ratio_value(const struct ratio *ratio, const struct amount *amounts,
		 struct ratio_value *result)
{
	struct amount counted = amounts[ratio->event], base = amounts[ratio->base];

	if (amount_real_samples(base) < MIN_SAMPLES || !base.weight)
		return false;

	double per_weight = ratio->scale / (double)base.weight;
	/* Both are counts of chance events. One more is allowed for, so that none is not certain.
	 */
	double counted_error = per_weight * (mean_weight(counted) ?: ratio->usual_weight) *
			       sqrt(amount_real_samples(counted) + 1);

	result->value = per_weight * (double)counted.weight;
	result->error = 2 * hypot(counted_error, result->value / sqrt(amount_real_samples(base)));
	return true;
}

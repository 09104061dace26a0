#include "sampler/watchdog.h"

#include "profile/profile.h"
#include "sampler/pace.h"

/* Gaps may take this much at once, which is a lost overflow or two, and a hundredth in the end. */
#define GAP_ALLOWANCE (3 * SECOND)
#define TIME_FOR_EACH_GAP 100

/* Of the silence, only the time in which the core was busy is a gap. */
static int64_t busy_gap(const struct sampler *sampler, const struct source *source,
			const struct source_check *check)
{
	const struct plan *plan = &sampler->plan;

	if (!plan->rate || !event_is_cycles(&plan->list.events[source->attr]))
		return check->gap;
	return MIN(check->gap,
		   (int64_t)(check->missed_samples * sampler->divisor * SECOND / plan->rate));
}

static void note_gap(struct sampler *sampler, int cpu, int64_t gap, int64_t now)
{
	char number[16];

	snprintf(number, sizeof(number), "%d", cpu);
	sampler->sink.fact(sampler->sink.context, FACT_GAP, number, (uint64_t)gap);
	sampler->gaps_made_up_at = MAX(sampler->gaps_made_up_at, now) + gap * TIME_FOR_EACH_GAP;
}

struct watchdog_finding watch_counters(struct sampler *sampler, int64_t now)
{
	struct watchdog_finding finding = { .silent_cpu = -1 };
	uint64_t crowded_out = 0;

	vec_for_each(cpu, &sampler->cpus) {
		vec_for_each(source, &cpu->sources) {
			if (!event_is_hardware(&sampler->plan.list.events[source->attr]))
				continue;
			/* Each tick restarts an event that goes by frequency. */
			source->samples += sampler->plan.attrs[source->attr].freq;

			struct source_check check =
				source_check(source, nominal_period(sampler, source), now);

			crowded_out = MAX(crowded_out, check.crowded_out);
			if (check.health != SOURCE_FINE)
				note_gap(sampler, cpu->cpu, busy_gap(sampler, source, &check), now);
			if (check.health == SOURCE_SILENT)
				finding.silent_cpu = cpu->cpu;
		}
	}
	if (crowded_out > MILLISECOND)
		sampler->sink.fact(sampler->sink.context, FACT_CAVEAT,
				   "another profiler had the counters, so samples are missing",
				   crowded_out);
	finding.loses_too_much = sampler->gaps_made_up_at - now > GAP_ALLOWANCE * TIME_FOR_EACH_GAP;
	return finding;
}

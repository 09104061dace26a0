#include "sampler/pace.h"

#include "base/clock.h"

uint64_t nominal_period(const struct sampler *sampler, const struct source *source)
{
	uint64_t period = sampler->plan.attrs[source->attr].sample_period * sampler->divisor;

	return (uint64_t)((double)period * source->clock.share);
}

void set_period(const struct sampler *sampler, const struct source *source, double factor)
{
	const struct perf_event_attr *attr = &sampler->plan.attrs[source->attr];
	uint64_t value = attr->freq ? MAX(attr->sample_freq / sampler->divisor, 1)
				    : (uint64_t)((double)nominal_period(sampler, source) *
						 doze_scale(&source->doze) * factor);

	perf_control(source->fd, PERF_EVENT_IOC_PERIOD, (uintptr_t)&value);
}

static double draw_offset(struct sampler *sampler)
{
	int draw = rand_r(&sampler->random_state);
	double size = 0.02 + 0.03 * draw / RAND_MAX;

	return draw % 2 ? size : -size;
}

/*
 * A loop that runs on a round clock would be sampled at the same point every time. So the period is
 * set 2 to 5% off, anew every so often. That does not depend on what runs, and every sample keeps
 * the nominal weight. Each second offset undoes the first, so that their errors do not add up.
 */
void vary_period(struct sampler *sampler, struct source *source)
{
	double offset = source->offset_to_undo ? -source->offset_to_undo : draw_offset(sampler);

	source->offset_to_undo = source->offset_to_undo ? 0 : offset;
	source->samples_at_this_period = 0;
	if (sampler->plan.may_vary_period && !sampler->plan.is_inherited &&
	    !sampler->plan.attrs[source->attr].freq)
		set_period(sampler, source, 1 + offset);
}

void pace_spare(const struct sampler *sampler, struct cpu_sampler *cpu)
{
	if (!cpu->sources.count || !sampler->plan.rate)
		return;

	unsigned scale = doze_scale(&cpu->sources.items->doze);

	spare_set_pace(&cpu->spare, nominal_period(sampler, cpu->sources.items) * scale,
		       SECOND * sampler->divisor * scale / (int64_t)sampler->plan.rate);
}

/* Keeps the rate as the clock changes, where the period can be changed. */
void measure_clocks(struct sampler *sampler)
{
	const struct plan *plan = &sampler->plan;
	CLEANUP(idle_times_free) struct idle_times idle = { 0 };
	int64_t resolution = plan->is_inherited ? 0 : idle_times_resolution();

	if (!plan->top_frequency)
		return;
	idle_times_read(&idle);
	vec_for_each(cpu, &sampler->cpus) {
		vec_for_each(source, &cpu->sources) {
			struct clock_reading now;

			if (!event_is_cycles(&plan->list.events[source->attr]) ||
			    !source_read_clock(source, plan, cpu->cpu, &idle, &now))
				continue;

			struct clock_reading passed =
				core_clock_advance(&source->clock, now, resolution);

			sampler->clocks.cycles += passed.cycles;
			sampler->clocks.busy += passed.busy;
			if (plan_follows_clock(plan) &&
			    core_clock_adjust(&source->clock, passed, resolution,
					      plan->top_frequency)) {
				vary_period(sampler, source);
				pace_spare(sampler, cpu);
			}
		}
	}
}

static bool may_doze(const struct sampler *sampler)
{
	const struct plan *plan = &sampler->plan;

	return sampler->request.is_always_on && !sampler->request.pid && plan->mode == MODE_TIMER &&
	       plan->attr_count == 1 && event_is_timer(&plan->list.events[0]);
}

void follow_idleness(struct sampler *sampler, int64_t read_until)
{
	if (!may_doze(sampler))
		return;
	vec_for_each(cpu, &sampler->cpus) {
		struct source *source = cpu->sources.items;

		if (!source || !doze_decide(&source->doze, read_until, clock_ns(CLOCK_MONOTONIC),
					    (int64_t)nominal_period(sampler, source)))
			continue;
		vary_period(sampler, source);
		pace_spare(sampler, cpu);
	}
}

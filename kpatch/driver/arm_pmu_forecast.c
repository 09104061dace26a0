// SPDX-License-Identifier: GPL-2.0-only
/* When a CPU's PMU will next overflow, judged by the pace of its counters. */
#include <linux/math64.h>
#include <linux/percpu.h>

#include "arm_pmu_route.h"

#define PACE_SHIFT	10

/* A counter when we last looked. */
struct counter_history {
	u64 event_id;
	u64 count;
	u32 pace;	/* ns per count, << PACE_SHIFT; 0 if unknown */
};

static DEFINE_PER_CPU(struct counter_history, histories[ARMPMU_MAX_HWEVENTS]);

/* Time to the next sample of @event, @elapsed ns after the last look. */
static u64 forecast_event(struct perf_event *event,
			  struct counter_history *history, u64 elapsed)
{
	u64 count, progress, pace, left;

	event->pmu->read(event);
	count = local64_read(&event->count);
	progress = count - history->count;
	history->count = count;

	if (history->event_id != event->id) {
		/* Look again soon to learn its pace, unless events keep changing. */
		bool changing = history->event_id && !history->pace;

		history->event_id = event->id;
		history->pace = 0;
		return changing ? U64_MAX : 0;
	}

	if (!progress)
		return U64_MAX;

	/* Slow down only by degrees: a CPU that has paused may soon go on. */
	pace = div64_u64(elapsed << PACE_SHIFT, progress);
	if (history->pace)
		pace = min(pace, (u64)history->pace + history->pace / 4 + 1);

	/* An overflow that was never flagged is polled ever more rarely. */
	left = abs(local64_read(&event->hw.period_left));
	if (pace > U32_MAX || left > U32_MAX)
		return U64_MAX;

	history->pace = pace;
	return (left * pace) >> PACE_SHIFT;
}

u64 armpmu_forecast_overflow(struct arm_pmu *pmu, u64 elapsed)
{
	struct pmu_hw_events *hw_events = this_cpu_ptr(pmu->hw_events);
	u64 soonest = U64_MAX;
	int idx;

	for_each_set_bit(idx, hw_events->used_mask, ARMPMU_MAX_HWEVENTS) {
		struct perf_event *event = hw_events->events[idx];
		u64 due;

		if (!event || !is_sampling_event(event) ||
		    (event->hw.state & PERF_HES_STOPPED))
			continue;

		due = forecast_event(event, this_cpu_ptr(&histories[idx]), elapsed);
		soonest = min(soonest, due);
	}

	return soonest;
}

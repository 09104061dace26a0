/* Chooses the best way of sampling that works on every core. One core is never the system. */
#pragma once

#include "sampler/request.h"
#include "sampler/selftest.h"

struct plan {
	enum sampling_mode mode;
	struct perf_features features;
	struct event_list list; /* in MODE_WEIGHTED, the counters that the timer reads */
	/* The events that interrupt: those of `list`, or the timer alone in MODE_WEIGHTED. */
	size_t attr_count;
	struct perf_event_attr attrs[MAX_EVENTS];
	uint64_t rate;		   /* 0 if it cannot be known */
	bool may_vary_period;	   /* none was asked for */
	bool is_inherited;	   /* events follow tasks, not CPUs */
	bool leaves_cycle_counter; /* to other profilers, though it was free */
	char caveat[512];	   /* why the mode is not the best */
	cpu_set_t left_out;	   /* CPUs that are not sampled */
	char cpus_caveat[256];
	/* If cycles are sampled by period under frequency scaling, the clock for which the period
	 * gives `rate`; else 0. */
	uint64_t top_frequency;
};

bool plan_make(const struct sampling_request *request, struct plan *plan, struct error *error);
/* Whether plan_make() would refuse it, as far as this user can tell while another samples. */
bool plan_check(const struct sampling_request *request, struct error *error);
/* Changes the plan to the timer, when the hardware fails after the start. */
void plan_fall_back(const struct sampling_request *request, const char *cause, struct plan *plan);
/* Moves cycles to the cycle counter, when the event counters lose too many overflows. */
void plan_take_cycle_counter(struct plan *plan);
/* Whether periods can be changed to keep `rate` as the clock changes. */
bool plan_follows_clock(const struct plan *plan);
/* As views show it. Events that need neither counters nor a timer are "software". */
const char *plan_mode_name(const struct plan *plan);
enum sampling_mode plan_best_mode(const struct pmu_diagnosis *diagnosis,
				  const struct perf_features *features);
/* Whether plan_make() could sample this event, given the diagnosis. Starts no counter. */
bool plan_can_use(const struct event *event, const struct perf_features *features,
		  const struct pmu_diagnosis *diagnosis);

/* What `carom doctor` finds out, and the two ways of printing it. */
#pragma once

#include <sys/utsname.h>

#include "sampler/plan.h"

/* Cores that were sampled at the same time. */
struct accuracy_run {
	const char *name;
	VEC(struct core_test) cores;
};

#define ACCURACY_PERIOD 100000

struct findings {
	struct utsname system;
	struct board_description board;
	struct perf_features features;
	struct pmu_diagnosis diagnosis;
	struct pmu_advice advice;
	struct error refusal; /* if perf_event_open does not work at all */
	const char *mode;     /* that `record` would use */
	struct accuracy_run runs[2];
	bool is_black_box_armed;
	char black_box[256];
};

void examine_black_box(struct findings *findings);
/* Fills `runs`. Only for a PMU that samples on every core. */
bool measure_accuracy(struct findings *findings, struct error *error);
void findings_print_text(const struct findings *findings);
bool findings_print_json(const struct findings *findings);

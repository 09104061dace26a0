/* Tests the PMU by using it: an event that opens proves nothing. */
#pragma once

#include "board/wiring.h"
#include "perf/perf.h"

struct core_test {
	int cpu;
	bool is_skipped; /* this process may not run there, or it is left out */
	bool is_left_out;
	int open_error; /* an errno value, or 0 */
	bool counts;
	uint64_t cycles_per_second;
	bool is_armed; /* overflows were asked for */
	int arm_error; /* an errno value, or 0 */
	uint64_t expected, samples;
	uint64_t skid_median, skid_p99, skid_max; /* cycles from overflow to handler */
};

struct core_test_load {
	uint64_t period;  /* in cycles */
	unsigned periods; /* 0 only counts, which is safe on any core */
};

/* Moves the calling thread to `cpu`, keeps it busy there, and moves it back. */
void pmu_test_core(int cpu, const struct perf_features *features, struct core_test_load load,
		   struct core_test *result);

enum pmu_verdict {
	PMU_WORKS,	   /* samples arrive on every online core */
	PMU_UNPATCHED,	   /* a shared interrupt line and no workaround */
	PMU_PARTIAL,	   /* some cores have no interrupt */
	PMU_COUNTING_ONLY, /* no interrupt at all */
	PMU_SILENT,	   /* counters advance, and samples do not arrive */
	PMU_DEAD,	   /* counters do not advance */
	PMU_ABSENT,
	PMU_NO_PERMISSION,
	PMU_IN_USE, /* other events hold every counter */
};

struct pmu_diagnosis {
	enum pmu_verdict verdict;
	struct pmu_wiring wiring;
	VEC(struct core_test) cores;
	uint64_t cycles_per_second; /* of the fastest core at its top frequency */
	bool has_frequency_scaling;
};

/* Enough to tell silence from sampling, in about 2 ms a core. */
#define SELF_TEST_PERIODS 8

/* Tests each other online core in turn, overflowing only those that the interrupt is known to
 * reach. */
bool pmu_diagnose_without(const cpu_set_t *left_out, const struct board_description *board,
			  const struct perf_features *features, unsigned periods,
			  struct pmu_diagnosis *diagnosis, struct error *error);
/* The same, without the isolated cores. */
bool pmu_diagnose(const struct board_description *board, const struct perf_features *features,
		  unsigned periods, struct pmu_diagnosis *diagnosis, struct error *error);
void pmu_diagnosis_free(struct pmu_diagnosis *diagnosis);

struct pmu_advice {
	const char *name, *cause, *remedy;
};

struct pmu_advice pmu_advice(const struct pmu_diagnosis *diagnosis);

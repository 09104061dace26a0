#include <pthread.h>

#include "doctor/findings.h"

#define PERIODS 2000

struct worker {
	pthread_t thread;
	const struct perf_features *features;
	struct core_test *result;
};

static void *work(void *context)
{
	const struct worker *worker = context;
	int cpu = worker->result->cpu;
	/* Periods differ by 1% a core, so that overflows do not keep falling together. */
	struct core_test_load load = {
		ACCURACY_PERIOD + (uint64_t)(cpu % 8) * (ACCURACY_PERIOD / 100 + 3), PERIODS
	};

	pmu_test_core(cpu, worker->features, load, worker->result);
	return NULL;
}

static bool run_together(struct accuracy_run *run, const struct perf_features *features,
			 struct error *error)
{
	CLEANUP(freep) struct worker *workers = calloc(run->cores.count + 1, sizeof(*workers));
	size_t started = 0;
	int code = workers ? 0 : ENOMEM;

	while (!code && started < run->cores.count) {
		workers[started] = (struct worker){ .features = features,
						    .result = &run->cores.items[started] };
		code = pthread_create(&workers[started].thread, NULL, work, &workers[started]);
		started += !code;
	}
	while (started)
		pthread_join(workers[--started].thread, NULL);
	errno = code;
	return !code || fail_errno(error, "cannot start a thread for each core");
}

bool measure_accuracy(struct findings *findings, struct error *error)
{
	struct accuracy_run *all = &findings->runs[0], *one = &findings->runs[1];

	all->name = "all cores busy";
	one->name = "one core busy";
	vec_for_each(core, &findings->diagnosis.cores) {
		if (core->is_skipped)
			continue;
		/* The last core, as CPU 0 would get its interrupts even without the patch. */
		one->cores.count = 0;
		if (!vec_push(&all->cores, *core) || !vec_push(&one->cores, *core))
			return fail_memory(error);
	}
	return run_together(all, &findings->features, error) &&
	       run_together(one, &findings->features, error);
}

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef __ARM_PMU_ROUTE_H__
#define __ARM_PMU_ROUTE_H__

#include <linux/perf/arm_pmu.h>

enum armpmu_route {
	ARMPMU_ROUTE_OFF,
	ARMPMU_ROUTE_BOUNCE,
	ARMPMU_ROUTE_FOLLOW,
	ARMPMU_NR_ROUTES
};

extern const char * const armpmu_route_names[ARMPMU_NR_ROUTES];

bool armpmu_route_fits_soc(void);
int armpmu_route_request(struct arm_pmu *pmu, int irq, enum armpmu_route route,
			 const struct cpumask *irq_cpus);

/* In ns, or U64_MAX, for this CPU, which last asked @elapsed ns ago. */
u64 armpmu_forecast_overflow(struct arm_pmu *pmu, u64 elapsed);

/* The caller of armpmu_route_request() provides the following. */

/* Handle this CPU's overflows, and return whether there were any. */
bool armpmu_shared_poll(struct arm_pmu *pmu);
/* Tell the sample-rate throttle what one sample cost, on all CPUs together. */
void armpmu_shared_sample_took(u64 ns);
/* @guess is the answer for those who cannot ask the scheduler. */
bool armpmu_shared_cpu_is_idle(unsigned int cpu, bool guess);

#endif /* __ARM_PMU_ROUTE_H__ */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef __ARM_PMU_SHARED_H__
#define __ARM_PMU_SHARED_H__

#include <linux/perf/arm_pmu.h>

#ifdef CONFIG_ARM_PMU_SHARED_IRQ
extern struct device_attribute dev_attr_shared_irq;

bool armpmu_shared_irq_adopt(struct arm_pmu *pmu, int irq);
int armpmu_shared_irq_request(struct arm_pmu *pmu);
void armpmu_shared_irq_free(struct arm_pmu *pmu);
#else
static inline bool armpmu_shared_irq_adopt(struct arm_pmu *pmu, int irq)
{
	return false;
}

static inline int armpmu_shared_irq_request(struct arm_pmu *pmu)
{
	return 0;
}

static inline void armpmu_shared_irq_free(struct arm_pmu *pmu)
{
}
#endif

#endif /* __ARM_PMU_SHARED_H__ */

// SPDX-License-Identifier: GPL-2.0-only
/* Hands an interrupt that all CPU PMUs share to arm_pmu_route.c, at probe. */
#define pr_fmt(fmt) "hw perfevents: " fmt

#include <linux/cpumask.h>
#include <linux/device.h>
#include <linux/init.h>
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/sched.h>
#include <linux/smp.h>
#include <linux/string.h>

#include <asm/smp_plat.h>

#include "arm_pmu_route.h"
#include "arm_pmu_shared.h"

static enum armpmu_route shared_mode __ro_after_init = ARMPMU_ROUTE_FOLLOW;
static struct arm_pmu *shared_pmu;
static int shared_irq;

static int __init shared_mode_setup(char *name)
{
	int mode = match_string(armpmu_route_names, ARMPMU_NR_ROUTES, name);

	if (mode < 0)
		pr_warn("ignoring unknown arm_pmu.shared_irq=%s\n", name);
	else
		shared_mode = mode;

	return 1;
}
__setup("arm_pmu.shared_irq=", shared_mode_setup);

static ssize_t shared_irq_show(struct device *dev,
			       struct device_attribute *attr, char *buf)
{
	struct arm_pmu *pmu = to_arm_pmu(dev_get_drvdata(dev));
	enum armpmu_route mode = ARMPMU_ROUTE_OFF;

	if (pmu == shared_pmu)
		mode = shared_mode;

	return sysfs_emit(buf, "%s\n", armpmu_route_names[mode]);
}
DEVICE_ATTR_RO(shared_irq);

bool armpmu_shared_poll(struct arm_pmu *pmu)
{
	return pmu->handle_irq(pmu) != IRQ_NONE;
}

void armpmu_shared_sample_took(u64 ns)
{
	perf_sample_event_took(ns);
}

bool armpmu_shared_cpu_is_idle(unsigned int cpu, bool guess)
{
	return idle_cpu(cpu);
}

/*
 * Take over @irq, the only one of @pmu, if all CPUs share it. No CPU records it
 * as its own, so hotplug migrates it instead of disabling it.
 */
bool armpmu_shared_irq_adopt(struct arm_pmu *pmu, int irq)
{
	if (shared_mode == ARMPMU_ROUTE_OFF || shared_pmu || irq <= 0)
		return false;

	/* The Solo boots with the DualLite's device tree, both CPUs and all. */
	if (!is_smp() || num_possible_cpus() == 1 || !armpmu_route_fits_soc())
		return false;

	shared_pmu = pmu;
	shared_irq = irq;
	cpumask_copy(&pmu->supported_cpus, cpu_possible_mask);

	return true;
}

int armpmu_shared_irq_request(struct arm_pmu *pmu)
{
	int err;

	if (pmu != shared_pmu)
		return 0;

	/* Firmware or a previous kernel may have left an overflow pending. */
	if (pmu->reset)
		on_each_cpu(pmu->reset, pmu, 1);

	err = armpmu_route_request(pmu, shared_irq, shared_mode,
				   irq_default_affinity);
	if (err) {
		pr_err("unable to request shared IRQ%d\n", shared_irq);
		shared_pmu = NULL;
		return err;
	}

	pr_info("all CPUs share IRQ%d, mode %s\n", shared_irq,
		armpmu_route_names[shared_mode]);

	return 0;
}

/* Undo a failed probe, whether or not it got as far as requesting the IRQ. */
void armpmu_shared_irq_free(struct arm_pmu *pmu)
{
	if (pmu != shared_pmu)
		return;

	if (irq_has_action(shared_irq))
		free_irq(shared_irq, pmu);
	shared_pmu = NULL;
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Extends the running ARM PMU driver of an unpatched i.MX6 kernel from CPU 0
 * to all CPUs, by putting arm_pmu_route.c in front of its interrupt handler.
 *
 * There is no exit: events on the other CPUs would outlive their interrupt.
 */
#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cpu.h>
#include <linux/device.h>
#include <linux/interrupt.h>
#include <linux/io.h>
#include <linux/irq.h>
#include <linux/module.h>
#include <linux/of.h>
#include <linux/platform_device.h>
#include <linux/string.h>
#include <linux/sysfs.h>

#include <asm/cputype.h>
#include <asm/smp_scu.h>

#include "arm_pmu_route.h"

#define PMU_SPI			94
#define SCU_CONFIG		0x04
#define SCU_CONFIG_CORES	0x03

static char *mode = "follow";
module_param(mode, charp, 0444);
MODULE_PARM_DESC(mode, "follow (default) or bounce");

static enum armpmu_route route;

/* The driver's own request for the IRQ. */
static struct {
	irq_handler_t handler;
	void *dev_id;
	unsigned long flags;
	int irq;
} stock;

static u32 read_overflow_flags(void)
{
	u32 flags;

	asm volatile("mrc p15, 0, %0, c9, c12, 3" : "=r" (flags));
	return flags;
}

bool armpmu_shared_poll(struct arm_pmu *pmu)
{
	/* The handler reports its time to the throttle, where misses would dilute it. */
	return read_overflow_flags() && stock.handler(stock.irq, &pmu) != IRQ_NONE;
}

/* A module cannot reach the throttle, so it sees only the stock handler's time. */
void armpmu_shared_sample_took(u64 ns)
{
}

bool armpmu_shared_cpu_is_idle(unsigned int cpu, bool guess)
{
	return guess;
}

static ssize_t shared_irq_show(struct device *dev,
			       struct device_attribute *attr, char *buf)
{
	return sprintf(buf, "%s\n", armpmu_route_names[route]);
}
static DEVICE_ATTR_RO(shared_irq);

static int __init refuse(const char *reason)
{
	pr_err("not loaded: %s\n", reason);
	return -ENODEV;
}

/* The Solo boots with the DualLite's device tree, so ask the hardware. */
static bool __init has_several_cores(void)
{
	void __iomem *scu;
	bool several;

	if (num_possible_cpus() == 1 || !scu_a9_has_base())
		return false;

	scu = ioremap(scu_a9_get_base(), SZ_256);
	if (!scu)
		return false;

	several = readl(scu + SCU_CONFIG) & SCU_CONFIG_CORES;
	iounmap(scu);
	return several;
}

/* The driver exports nothing, but each of its events points to it. */
static struct arm_pmu *__init find_pmu(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.size = sizeof(attr),
		.disabled = 1,
	};
	struct arm_pmu *pmu = NULL;
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&attr, 0, NULL, NULL, NULL);
	if (IS_ERR(event))
		return NULL;

	if (!strcmp(event->pmu->name, "armv7_cortex_a9"))
		pmu = to_arm_pmu(event->pmu);
	perf_event_release_kernel(event);
	return pmu;
}

/* Ask the running kernel: the module may have been built before that was patched. */
static bool __init has_the_series(struct arm_pmu *pmu)
{
	struct kernfs_node *file = sysfs_get_dirent(pmu->pmu.dev->kobj.sd,
						    dev_attr_shared_irq.attr.name);

	sysfs_put(file);
	return file;
}

static bool __init has_only_the_shared_spi(struct arm_pmu *pmu)
{
	struct device_node *node = pmu->plat_device->dev.of_node;
	u32 cells[3];

	return of_property_count_u32_elems(node, "interrupts") == ARRAY_SIZE(cells) &&
	       !of_property_read_u32_array(node, "interrupts", cells, ARRAY_SIZE(cells)) &&
	       cells[0] == 0 && cells[1] == PMU_SPI;
}

/* False unless the IRQ is held just as the mainline driver holds it. */
static bool __init find_stock_handler(struct arm_pmu *pmu)
{
	struct irq_data *data;
	struct irqaction *action;

	stock.irq = per_cpu_ptr(pmu->hw_events, 0)->irq;
	data = stock.irq > 0 ? irq_get_irq_data(stock.irq) : NULL;
	if (!data)
		return false;

	action = irq_data_to_desc(data)->action;
	if (!action || action->next || action->thread_fn || !action->dev_id ||
	    strcmp(action->name, "arm-pmu") ||
	    *(struct arm_pmu **)action->dev_id != pmu)
		return false;

	stock.handler = action->handler;
	stock.dev_id = action->dev_id;
	stock.flags = action->flags & (IRQF_PERCPU | IRQF_NOBALANCING | IRQF_NO_THREAD);
	return true;
}

/* irqaffinity= is not exported, but every new descriptor starts with it. */
static int __init read_default_affinity(struct cpumask *cpus)
{
	int irq = irq_alloc_desc_from(1, NUMA_NO_NODE);

	if (irq < 0)
		return irq;

	cpumask_copy(cpus, irq_get_affinity_mask(irq));
	irq_free_desc(irq);
	return 0;
}

/*
 * Events on CPU 0 may be running. An overflow that falls between the two
 * handlers is not lost, as it holds the line high.
 */
static int __init take_irq(struct arm_pmu *pmu, const struct cpumask *irq_cpus)
{
	int err;

	free_irq(stock.irq, stock.dev_id);
	/* Hot-unplug does not migrate a per-CPU interrupt. */
	irq_clear_status_flags(stock.irq, IRQ_PER_CPU | IRQ_NOAUTOEN);

	err = armpmu_route_request(pmu, stock.irq, route, irq_cpus);
	if (err)
		WARN_ON(request_irq(stock.irq, stock.handler, stock.flags, "arm-pmu",
				    stock.dev_id));
	return err;
}

static int __init extend_to_all_cpus(struct arm_pmu *pmu)
{
	static struct cpumask irq_cpus __initdata;
	unsigned int cpu;
	int err;

	err = read_default_affinity(&irq_cpus);
	if (err)
		return err;

	/* Nothing has used these PMUs, whose registers are unknown after power-up. */
	for_each_online_cpu(cpu)
		if (cpu)
			smp_call_function_single(cpu, pmu->reset, pmu, 1);

	err = take_irq(pmu, &irq_cpus);
	if (err)
		return err;

	/* Or unplugging CPU 0 would disable the IRQ. */
	per_cpu_ptr(pmu->hw_events, 0)->irq = 0;
	/* From here on the driver accepts events, and resets a CPU that comes online. */
	cpumask_copy(&pmu->supported_cpus, cpu_possible_mask);
	return 0;
}

static int __init imx6_pmu_init(void)
{
	struct arm_pmu *pmu;
	int err;

	err = match_string(armpmu_route_names, ARMPMU_NR_ROUTES, mode);
	if (err < 0 || err == ARMPMU_ROUTE_OFF) {
		pr_err("not loaded: the mode must be follow or bounce\n");
		return -EINVAL;
	}
	route = err;

	if (!armpmu_route_fits_soc())
		return refuse("this is no i.MX6 Dual, DualLite or Quad");
	if (!has_several_cores())
		return refuse("there is only one core");

	pmu = find_pmu();
	if (!pmu)
		return refuse("the kernel has no Cortex-A9 PMU");
	if (has_the_series(pmu))
		return refuse("this kernel has the patch; use arm_pmu.shared_irq=");
	if (!has_only_the_shared_spi(pmu))
		return refuse("the device tree does not give the PMU SPI 94 alone");
	if (!cpumask_equal(&pmu->supported_cpus, cpumask_of(0)) || !pmu->reset ||
	    !find_stock_handler(pmu))
		return refuse("this kernel's PMU driver has been changed");

	cpus_read_lock();
	err = extend_to_all_cpus(pmu);
	cpus_read_unlock();
	if (err)
		return err;

	/* Too late to fail: our handler is in use. */
	if (device_create_file(pmu->pmu.dev, &dev_attr_shared_irq))
		pr_warn("cannot show the mode in sysfs\n");
	pr_info("all CPUs share IRQ%d, mode %s\n", stock.irq, mode);
	return 0;
}
module_init(imx6_pmu_init);

MODULE_DESCRIPTION("Hardware sampling on all cores of an i.MX6");
MODULE_LICENSE("GPL v2");

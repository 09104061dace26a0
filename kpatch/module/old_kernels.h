/* SPDX-License-Identifier: GPL-2.0-only */
/* Which kernels the module fits, and the driver's names in the older of them. */
#ifndef __IMX6_PMU_OLD_KERNELS_H__
#define __IMX6_PMU_OLD_KERNELS_H__

#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(4, 14, 0)
#error "imx6_pmu needs Linux 4.14 or later"
#endif

#if !defined(CONFIG_ARM) || !defined(CONFIG_SMP) || !defined(CONFIG_ARM_PMU) || \
	!defined(CONFIG_HW_PERF_EVENTS)
#error "imx6_pmu needs a 32-bit ARM kernel with CONFIG_SMP, CONFIG_ARM_PMU and CONFIG_HW_PERF_EVENTS"
#endif

/* Before the macros below, which must not rename what these declare. */
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/perf/arm_pmu.h>
#include <linux/pid_namespace.h>
#include <linux/sched.h>

/* The real-time patches had these two names earlier. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 3, 0) && !defined(CONFIG_PREEMPT_RT_BASE)
#define cpus_mask cpus_allowed
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 4, 0) && !defined(CONFIG_PREEMPT_RT_BASE)
#define HRTIMER_MODE_REL_PINNED_HARD HRTIMER_MODE_REL_PINNED
#endif

/* It was not exported, but the hint has always set the affinity too. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 15, 0)
#define irq_set_affinity irq_set_affinity_hint
#endif

#endif /* __IMX6_PMU_OLD_KERNELS_H__ */

// SPDX-License-Identifier: GPL-2.0-only
/*
 * CPU PMUs whose overflow outputs are ORed into one level-triggered SPI.
 *
 * The GIC delivers the SPI to one CPU, but only the CPU that overflowed can
 * see its overflow, sample its registers and lower the line. This file finds
 * that CPU, using nothing that a module may not.
 */
#include <linux/atomic.h>
#include <linux/cpumask.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/of.h>
#include <linux/percpu.h>
#include <linux/pid_namespace.h>
#include <linux/sched.h>
#include <linux/sched/clock.h>
#include <linux/smp.h>
#include <linux/spinlock.h>
#include <linux/version.h>

#include <asm/irq_regs.h>

#include "arm_pmu_route.h"

const char * const armpmu_route_names[ARMPMU_NR_ROUTES] = {
	[ARMPMU_ROUTE_OFF]	= "off",
	[ARMPMU_ROUTE_BOUNCE]	= "bounce",
	[ARMPMU_ROUTE_FOLLOW]	= "follow",
};

static struct arm_pmu *shared_pmu;
static int shared_irq;
static struct irq_data *shared_irq_data;
/* Where the IRQ may rest. The other CPUs count as isolated. */
static struct cpumask homes;

/* Spent on any CPU since the last sample, in looks that found nothing. */
static atomic_t search_ns;
/* A stuck line must not pass for one endless sample. */
#define MAX_SEARCH_NS	(100 * NSEC_PER_USEC)

/* The throttle averages over samples, so a miss is charged to the next one. */
static void account_time(u64 start, bool sampled)
{
	u32 spent = sched_clock() - start;

	if (sampled)
		armpmu_shared_sample_took(spent + atomic_xchg(&search_ns, 0));
	else if (atomic_read(&search_ns) < MAX_SEARCH_NS)
		atomic_add(spent, &search_ns);
}

/* Handle this CPU's overflows, and return whether there were any. */
static bool handle_local_overflow(void)
{
	/*
	 * IPI and timer callbacks are sometimes run outside an interrupt, with
	 * no registers to sample. The line stays high, so we get another turn.
	 */
	return get_irq_regs() && armpmu_shared_poll(shared_pmu);
}

static bool has_events(unsigned int cpu)
{
	return !bitmap_empty(per_cpu_ptr(shared_pmu->hw_events, cpu)->used_mask,
			     ARMPMU_MAX_HWEVENTS);
}

static void send_home(void)
{
	unsigned int cpu = cpumask_first_and(&homes, cpu_online_mask);

	if (cpu < nr_cpu_ids)
		irq_set_affinity(shared_irq, cpumask_of(cpu));
}

/* Bouncing, or the unplugging of another CPU, may have brought the IRQ here. */
static void leave_isolated_cpu(void)
{
	if (!cpumask_test_cpu(smp_processor_id(), &homes))
		send_home();
}

static void bounce_to_next_cpu(void)
{
	unsigned int step, cpu;

	for (step = 1; step < nr_cpu_ids; step++) {
		cpu = (smp_processor_id() + step) % nr_cpu_ids;
		if (cpu_online(cpu) && has_events(cpu)) {
			irq_set_affinity(shared_irq, cpumask_of(cpu));
			return;
		}
	}
}

static irqreturn_t bounce_handle_irq(int irq, void *dev)
{
	u64 start = sched_clock();
	bool mine = handle_local_overflow();

	leave_isolated_cpu();
	if (!mine)
		bounce_to_next_cpu();
	account_time(start, mine);

	/* A few misses per overflow are far from the spurious-IRQ limit. */
	return IRQ_RETVAL(mine);
}

/*
 * In "follow" mode, a CPU that gets the IRQ without having overflowed masks
 * it and asks other CPUs by IPI. The IRQ is unmasked as soon as one of them
 * claims an overflow, or all have answered. If the line is still high then,
 * the next round asks a wider circle.
 */
enum circle {
	ASK_DUE,	/* busy CPUs whose forecast overflow is due */
	ASK_LIKELY,	/* and those with no forecast; rounds start here */
	ASK_BUSY,	/* all busy CPUs, and those that were lately */
	ASK_ALL,	/* idle CPUs too: they still count their interrupts */
};

static struct {
	raw_spinlock_t lock;	/* for all of the below */
	struct cpumask asked;	/* yet to answer, from whichever round */
	enum circle circle;	/* whom to ask next */
	bool masked;
	bool claimed;		/* since the last round began */
	unsigned int asker;
	unsigned int last_cpu;	/* where the latest overflow was */
} follow = {
	.lock = __RAW_SPIN_LOCK_UNLOCKED(follow.lock),
	.circle = ASK_LIKELY,
};

struct follow_cpu {
	call_single_data_t question;
	struct hrtimer backstop;
	/* An overflow is due from quiet_ns after looked_at; 0 if unknown. */
	u64 looked_at;
	u32 quiet_ns;
	unsigned int idle_looks;	/* in a row, from the idle task */
	bool seen_idle;			/* when last asked, or looking */
};

static DEFINE_PER_CPU(struct follow_cpu, follow_cpus);

/* A forecast may be off by this share before it costs an extra interrupt. */
#define FORECAST_TOLERANCE	16
#define FORECAST_HORIZON_NS	NSEC_PER_SEC
/* Enough to bridge the pauses of a bursty load. */
#define MAX_IDLE_LOOKS		8
/* Time for a normal round to get there first. */
#define BACKSTOP_GRACE_NS	(10 * NSEC_PER_USEC)

/*
 * A CPU with interrupts off can deafen all the others: the IRQ may be routed
 * to it, or its own overflow may hold the line high. So each CPU keeps a timer
 * just behind its next overflow. Normally that overflow arrives first and
 * moves the timer on.
 */
static void follow_plan_next(void)
{
	struct follow_cpu *fc = this_cpu_ptr(&follow_cpus);
	u64 now = sched_clock();
	u64 due = armpmu_forecast_overflow(shared_pmu, now - fc->looked_at);
	u32 margin = (u32)due / FORECAST_TOLERANCE;

	/* An idle CPU counts the timer's own wake-ups, which would never end. */
	if (!is_idle_task(current))
		fc->idle_looks = 0;
	else if (fc->idle_looks <= MAX_IDLE_LOOKS)
		fc->idle_looks++;

	WRITE_ONCE(fc->seen_idle, is_idle_task(current));
	WRITE_ONCE(fc->looked_at, now);
	if (due > FORECAST_HORIZON_NS || fc->idle_looks > MAX_IDLE_LOOKS) {
		WRITE_ONCE(fc->quiet_ns, 0);
		return;
	}

	WRITE_ONCE(fc->quiet_ns, due - margin);
	hrtimer_start(&fc->backstop, ns_to_ktime(due + margin + BACKSTOP_GRACE_NS),
		      HRTIMER_MODE_REL_PINNED_HARD);
}

static bool follow_cpu_is_idle(unsigned int cpu)
{
	struct follow_cpu *fc = per_cpu_ptr(&follow_cpus, cpu);

	return armpmu_shared_cpu_is_idle(cpu, READ_ONCE(fc->seen_idle) &&
					      !READ_ONCE(fc->quiet_ns));
}

/*
 * disable_irq() would go through the GPC, whose driver rewrites the mask of 32
 * interrupts under no common lock. This reaches the GIC alone, and atomically.
 */
static void follow_set_masked(bool masked)
{
	lockdep_assert_held(&follow.lock);

	follow.masked = masked;
	/* If the IRQ core has masked it too, that core unmasks it. */
	if (masked || !irqd_irq_masked(shared_irq_data))
		irq_set_irqchip_state(shared_irq, IRQCHIP_STATE_MASKED, masked);
}

/* This CPU has handled an overflow that the IRQ did not bring to it. */
static void follow_claim(unsigned int cpu)
{
	lockdep_assert_held(&follow.lock);

	if (cpumask_test_cpu(cpu, &homes) &&
	    (follow.last_cpu == cpu || !has_events(follow.asker) ||
	     follow_cpu_is_idle(follow.asker)))
		irq_set_affinity(shared_irq, cpumask_of(cpu));
	follow.last_cpu = cpu;
	follow.claimed = true;
	follow.circle = ASK_LIKELY;
}

static enum hrtimer_restart follow_backstop(struct hrtimer *timer)
{
	u64 start = sched_clock();
	bool mine;

	/* Hot-unplug hands a CPU's timers to another CPU. */
	if (timer != this_cpu_ptr(&follow_cpus.backstop))
		return HRTIMER_NORESTART;

	/* If we keep beating slow IPIs, their rounds must not look spurious. */
	mine = handle_local_overflow();
	if (mine) {
		raw_spin_lock(&follow.lock);
		follow_claim(smp_processor_id());
		raw_spin_unlock(&follow.lock);
	}
	follow_plan_next();
	account_time(start, mine);

	return HRTIMER_NORESTART;
}

static void follow_answer(void *unused)
{
	unsigned int cpu = smp_processor_id();
	u64 start = sched_clock();
	bool mine = handle_local_overflow();

	raw_spin_lock(&follow.lock);
	__cpumask_clear_cpu(cpu, &follow.asked);
	if (mine)
		follow_claim(cpu);
	if (follow.masked && (mine || cpumask_empty(&follow.asked)))
		follow_set_masked(false);
	raw_spin_unlock(&follow.lock);

	if (mine)
		follow_plan_next();
	else
		this_cpu_write(follow_cpus.seen_idle, is_idle_task(current));
	account_time(start, mine);
}

/* This races with @cpu, but a wrong guess only costs another round. */
static bool follow_in_circle(unsigned int cpu, enum circle circle, u64 now)
{
	struct follow_cpu *fc = per_cpu_ptr(&follow_cpus, cpu);
	u32 quiet_ns = READ_ONCE(fc->quiet_ns);

	if (circle == ASK_DUE && !quiet_ns)
		return false;

	if (circle <= ASK_LIKELY && now - READ_ONCE(fc->looked_at) < quiet_ns)
		return false;

	if (!has_events(cpu))
		return false;

	/* One that still has a forecast may have overflowed just before it slept. */
	if (circle == ASK_ALL || (circle == ASK_BUSY && quiet_ns))
		return true;

	/* An isolated CPU is not disturbed on a mere guess. */
	if (!quiet_ns && !cpumask_test_cpu(cpu, &homes))
		return false;

	return !follow_cpu_is_idle(cpu);
}

/* Return whether @circle has any CPU in it. */
static bool follow_ask(enum circle circle, u64 now)
{
	bool any = false;
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		if (cpu == smp_processor_id() || !follow_in_circle(cpu, circle, now))
			continue;

		any = true;
		if (cpumask_test_cpu(cpu, &follow.asked))
			continue;

		if (!smp_call_function_single_async(cpu, &per_cpu(follow_cpus.question, cpu)))
			__cpumask_set_cpu(cpu, &follow.asked);
	}

	return any;
}

static irqreturn_t follow_handle_irq(int irq, void *dev)
{
	u64 now = sched_clock();
	irqreturn_t ret;
	bool any;

	leave_isolated_cpu();

	/* CPUs that are due should not wait while we handle our own overflow. */
	raw_spin_lock(&follow.lock);
	follow_ask(ASK_DUE, now);
	raw_spin_unlock(&follow.lock);

	if (handle_local_overflow()) {
		/* The IRQ is blocked until we return: do not keep others waiting. */
		raw_spin_lock(&follow.lock);
		follow.last_cpu = smp_processor_id();
		follow_ask(ASK_DUE, sched_clock());
		raw_spin_unlock(&follow.lock);

		follow_plan_next();
		account_time(now, true);
		return IRQ_HANDLED;
	}

	raw_spin_lock(&follow.lock);

	/* Report the previous round, so that a stuck line is still caught. */
	ret = IRQ_RETVAL(follow.claimed);
	follow.claimed = false;
	follow.asker = smp_processor_id();

	do {
		any = follow_ask(follow.circle, now);
		if (follow.circle == ASK_ALL)
			break;
		follow.circle++;
	} while (!any);

	if (!cpumask_empty(&follow.asked))
		follow_set_masked(true);

	raw_spin_unlock(&follow.lock);

	this_cpu_write(follow_cpus.seen_idle, is_idle_task(current));
	account_time(now, false);

	return ret;
}

static void follow_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct follow_cpu *fc = per_cpu_ptr(&follow_cpus, cpu);

		fc->question.func = follow_answer;
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0)
		hrtimer_setup(&fc->backstop, follow_backstop, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
#else
		hrtimer_init(&fc->backstop, CLOCK_MONOTONIC,
			     HRTIMER_MODE_REL_PINNED_HARD);
		fc->backstop.function = follow_backstop;
#endif
	}
}

/* One interrupt in the device tree does not prove that it serves all CPUs. */
bool armpmu_route_fits_soc(void)
{
	return of_machine_is_compatible("fsl,imx6q") ||
	       of_machine_is_compatible("fsl,imx6qp") ||
	       of_machine_is_compatible("fsl,imx6dl");
}

/* Request @irq for all CPUs of @pmu. @irq_cpus is what irqaffinity= allows. */
int armpmu_route_request(struct arm_pmu *pmu, int irq, enum armpmu_route route,
			 const struct cpumask *irq_cpus)
{
	/* Every kernel keeps init off the CPUs of isolcpus=. */
	const struct cpumask *task_cpus = &init_pid_ns.child_reaper->cpus_mask;
	irq_handler_t handler = bounce_handle_irq;
	int err;

	shared_pmu = pmu;
	shared_irq = irq;
	shared_irq_data = irq_get_irq_data(irq);
	if (!cpumask_and(&homes, irq_cpus, task_cpus))
		cpumask_copy(&homes, irq_cpus);

	if (route == ARMPMU_ROUTE_FOLLOW) {
		follow_init();
		handler = follow_handle_irq;
	}

	err = request_irq(irq, handler, IRQF_NOBALANCING | IRQF_NO_THREAD,
			  "arm-pmu", pmu);
	if (err)
		return err;

	send_home();
	return 0;
}

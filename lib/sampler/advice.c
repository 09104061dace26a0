/* What each verdict of the self-test means, and what to do about it. */
#include "sampler/selftest.h"

static const struct pmu_advice advice[] = {
	[PMU_WORKS] = { "working", "cycle samples arrive on every core", "" },
	[PMU_UNPATCHED] = { "unpatched",
			    "the cores share one PMU interrupt and this kernel serves only CPU 0",
			    "load Carom's module imx6_pmu (kpatch/module), or apply its kernel patch (kpatch/ or the Yocto layer), or delete 'interrupts' from the device tree's pmu node to get counter-weighted timer samples" },
	[PMU_PARTIAL] = { "partial", "the PMU or its interrupt does not reach every core",
			  "give the device tree's pmu node one interrupt for each core, or delete its 'interrupts' to get counter-weighted timer samples" },
	[PMU_COUNTING_ONLY] = { "counting-only", "the PMU counts but has no interrupt",
				"for hardware sampling, restore 'interrupts' in the device tree's pmu node; an i.MX6 with several cores then needs Carom's kernel patch or module" },
	[PMU_SILENT] = { "silent", "the counters advance but their samples do not arrive",
			 "check 'interrupts' and 'interrupt-affinity' in the device tree's pmu node, and look for 'nobody cared' in the kernel log" },
	[PMU_DEAD] = { "dead-counters",
		       "the counters do not advance, which the kernel patch cannot cure",
		       "if Linux runs in Secure state (no OP-TEE), add 'secure-reg-access' to the device tree's pmu node; on an i.MX6, erratum ERR006259 needs a few clock pulses on JTAG_TCK after power-on" },
	[PMU_ABSENT] = { "no-pmu", "the kernel offers no hardware counters",
			 "check CONFIG_HW_PERF_EVENTS and the device tree's pmu node; a virtual machine needs a virtual PMU" },
	[PMU_NO_PERMISSION] = { "no-permission", "this user may not use the hardware counters",
				"run as root, grant CAP_PERFMON, or run 'sysctl kernel.perf_event_paranoid=1' (0 for the whole system)" },
	[PMU_IN_USE] = { "in-use", "other profilers hold all the counters", "stop one of them" },
};

struct pmu_advice pmu_advice(const struct pmu_diagnosis *diagnosis)
{
	struct pmu_advice result = advice[diagnosis->verdict];

	if (diagnosis->verdict == PMU_WORKS && pmu_workaround_is_active(&diagnosis->wiring)) {
		result.name = "patched";
		result.cause =
			"the kernel patch or module passes the shared interrupt on, and cycle samples arrive on every core";
	} else if (diagnosis->verdict == PMU_UNPATCHED && *diagnosis->wiring.workaround) {
		result.remedy =
			"the kernel has Carom's patch, turned off; boot with arm_pmu.shared_irq=follow";
	}
	return result;
}
